// What the GEMM commands share.
#pragma once

#include <type_traits>

#include "ck_kernels/tensor/gemm_problem.hpp"
#include "device.hpp"
#include "profile.hpp"

namespace ck_kernels::profiler {

struct GemmOptions {
    explicit GemmOptions(Options& options)
        : layout_a(layout(options, "layout-a")), layout_b(layout(options, "layout-b")) {
        problem = {options.number("m"),        options.number("n"), options.number("k"), 0, 0, 0,
                   layout(options, "layout-c")};
        const GemmShapes packed = GemmShapes::of(problem, layout_a, layout_b);
        problem.stride_a = options.number("stride-a", packed.a.length);
        problem.stride_b = options.number("stride-b", packed.b.length);
        problem.stride_c = options.number("stride-c", packed.c.length);
        require(check_gemm_shape(problem, layout_a, layout_b), "the problem is not valid");
    }

    Workload workload(DataType type, index_t batches = 1) const {
        const auto tensor = [&](MatrixShape shape) {
            const long_index_t batch_stride = long_index_t{shape.lines} * shape.stride;
            const long_index_t size = capped_product(batches - 1, batch_stride) + shape.span();
            return Tensor{type, size, nullptr, batch_stride, shape.lines, shape.length, shape.stride};
        };
        const GemmShapes shapes = GemmShapes::of(problem, layout_a, layout_b);
        const auto row = Layout::RowMajor;
        return {Computation::Gemm,
                tensor(shapes.a),
                tensor(shapes.b),
                tensor(shapes.c),
                problem.k,
                2.0 * batches * problem.m * problem.n * problem.k,
                {problem.k, layout_a == row, layout_b == row, problem.layout_c == row},
                {}};
    }

    // `argument(a, b, c, memory)` makes the argument of Operation<T, A, B>.
    template <template <typename, Layout, Layout> class Operation, typename Problem, typename MakeArgument>
    std::vector<Candidate> candidates(const Settings& settings, const Problem& whole,
                                      MakeArgument argument) const {
        return with_type(settings.type, [&](auto element) {
            return with_layout(layout_a, [&](auto a) {
                return with_layout(layout_b, [&](auto b) {
                    using T = decltype(element);
                    using Chosen = Operation<T, decltype(a)::value, decltype(b)::value>;
                    return profiler::candidates<Chosen>(settings, whole, [=](const Memory& memory) {
                        return argument(static_cast<const T*>(memory.a), static_cast<const T*>(memory.b),
                                        static_cast<T*>(memory.c), memory);
                    });
                });
            });
        });
    }

    Layout layout_a;
    Layout layout_b;
    GemmProblem problem;

private:
    static Layout layout(Options& options, const char* name) {
        return options.choice(name, {"row", "column"}) == 0 ? Layout::RowMajor : Layout::ColumnMajor;
    }

    template <typename Visit>
    static std::vector<Candidate> with_layout(Layout layout, Visit visit) {
        return layout == Layout::RowMajor ? visit(std::integral_constant<Layout, Layout::RowMajor>{})
                                          : visit(std::integral_constant<Layout, Layout::ColumnMajor>{});
    }
};

} // namespace ck_kernels::profiler
