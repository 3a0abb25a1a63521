// A GEMM's argument as the core's operands. It is built on the device, which keeps the argument small.
#pragma once

#include "ck_kernels/grid/gridwise_gemm.hpp"
#include "ck_kernels/tensor/gemm_problem.hpp"
#include "ck_kernels/tensor/matrix_descriptor.hpp"

namespace ck_kernels {

template <bool LargeTensors, typename T>
CK_KERNELS_DEVICE Output<T, offset_t<LargeTensors>> view_c(const GemmArgument<T>& argument) {
    const GemmProblem& p = argument.problem;
    const auto stride = static_cast<uint32_t>(p.stride_c);
    const bool row_major = p.layout_c == Layout::RowMajor;
    return {argument.c, p.m, p.n, row_major ? stride : 1, row_major ? 1 : stride};
}

template <typename T, Layout ALayout, Layout BLayout, bool LargeTensors>
struct MatrixViews {
    using Descriptor = MatrixDescriptor<offset_t<LargeTensors>>;

    Operand<T, Descriptor, ALayout == Layout::RowMajor> a;
    Operand<T, Descriptor, BLayout == Layout::ColumnMajor> b;
    Output<T, offset_t<LargeTensors>> c;

    static CK_KERNELS_DEVICE MatrixViews of(const GemmArgument<T>& argument) {
        const GemmShapes shapes = GemmShapes::of(argument.problem, ALayout, BLayout);
        return {{argument.a, describe(shapes.a)},
                {argument.b, describe(shapes.b)},
                view_c<LargeTensors>(argument)};
    }

private:
    static CK_KERNELS_DEVICE Descriptor describe(MatrixShape shape) {
        return {shape.lines, shape.length, static_cast<uint32_t>(shape.stride)};
    }
};

} // namespace ck_kernels
