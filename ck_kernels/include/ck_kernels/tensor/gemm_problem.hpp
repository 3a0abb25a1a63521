// C[m, n] = A[m, k] * B[k, n].
#pragma once

#include "ck_kernels/core/enums.hpp"
#include "ck_kernels/tensor/size_check.hpp"

namespace ck_kernels {

// All that is needed to choose an instance, before any memory exists. A stride is the distance in elements
// between the rows of a row-major matrix, or between the columns of a column-major one.
struct GemmProblem {
    index_t m;
    index_t n;
    index_t k;
    index_t stride_a;
    index_t stride_b;
    index_t stride_c;
    // The layouts of A and B shape the inner loop, and so are part of an operation's type. C's does not.
    Layout layout_c = Layout::RowMajor;
};

// A problem and its device memory. The kernel takes this by value and builds its descriptors itself.
template <typename T>
struct GemmArgument {
    GemmProblem problem;
    const T* a;
    const T* b;
    T* c;
};

// A matrix as it lies in memory: `lines` runs of `length` elements, `stride` apart.
struct MatrixShape {
    index_t lines;
    index_t length;
    index_t stride;

    CK_KERNELS_HOST_DEVICE static constexpr MatrixShape of(index_t rows, index_t columns, index_t stride,
                                                           Layout layout) {
        return layout == Layout::RowMajor ? MatrixShape{rows, columns, stride}
                                          : MatrixShape{columns, rows, stride};
    }

    // The number of elements from the first to the last, gaps included.
    constexpr long_index_t span() const { return long_index_t{lines - 1} * stride + length; }
};

struct GemmShapes {
    MatrixShape a;
    MatrixShape b;
    MatrixShape c;

    CK_KERNELS_HOST_DEVICE static constexpr GemmShapes of(const GemmProblem& p, Layout layout_a,
                                                          Layout layout_b) {
        return {MatrixShape::of(p.m, p.k, p.stride_a, layout_a),
                MatrixShape::of(p.k, p.n, p.stride_b, layout_b),
                MatrixShape::of(p.m, p.n, p.stride_c, p.layout_c)};
    }
};

// What holds for every instance, whatever its type and its indexing.
constexpr Status check_gemm_shape(const GemmProblem& problem, Layout layout_a, Layout layout_b) {
    if (problem.m < 1 || problem.n < 1 || problem.k < 1)
        return Status::failure("m, n and k must be positive");
    if (problem.m > max_gemm_length || problem.n > max_gemm_length || problem.k > max_gemm_length) {
        return Status::failure("m, n and k must be below 2^31 - 1023");
    }
    const GemmShapes shapes = GemmShapes::of(problem, layout_a, layout_b);
    if (shapes.a.stride < shapes.a.length)
        return Status::failure("stride_a is less than A's contiguous length");
    if (shapes.b.stride < shapes.b.length)
        return Status::failure("stride_b is less than B's contiguous length");
    if (shapes.c.stride < shapes.c.length)
        return Status::failure("stride_c is less than C's contiguous length");
    return Status::success();
}

template <typename T, Layout ALayout, Layout BLayout, bool LargeTensors>
constexpr Status check_gemm_problem(const GemmProblem& problem) {
    return check_gemm_shape(problem, ALayout, BLayout).and_then([&] {
        const GemmShapes shapes = GemmShapes::of(problem, ALayout, BLayout);
        return check_tensor_size<T, LargeTensors>(shapes.a.span())
            .and_also(check_tensor_size<T, LargeTensors>(shapes.b.span()))
            .and_also(check_tensor_size<T, LargeTensors>(shapes.c.span()));
    });
}

} // namespace ck_kernels
