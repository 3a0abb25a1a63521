// The kernel for any contraction.
#pragma once

#include "../kernel.hpp"
#include "gridwise.hpp"

namespace ck_tensor::contraction {

template <typename Tile>
std::string tile_name() {
    return std::to_string(Tile::m) + "x" + std::to_string(Tile::n) + "x" + std::to_string(Tile::k);
}

template <typename T, typename Tile, typename Transform = SignOperator>
class Tiled final : public Kernel<Contraction> {
    using Value = sum_t<T>;
    static constexpr bool any_operator = std::is_same_v<Transform, AnyOperator>;

public:
    std::string name() const override {
        return (any_operator ? "contraction-operators-" : "contraction-") + tile_name<Tile>();
    }

    Status check(const Contraction& problem) const override {
        for (const Unary op : {problem.a, problem.b, problem.c}) {
            if (!Transform::template covers<Value>(op))
                return Status::failure("this kernel lacks a unary operator of the contraction");
        }
        for (const Modes* group : {&problem.m, &problem.n, &problem.k}) {
            if (count(*group) > ck_kernels::max_gemm_length)
                return Status::failure("the lengths of the M, the N and the K modes must each multiply to "
                                       "less than 2^31 - 1023");
        }
        return ck_kernels::check_supported().and_also(
            ck_kernels::check_grid_size(workgroups(problem), Tile::threads));
    }

    // The time of the busiest compute unit, on a GPU that has 128. A thread with more sums reads LDS less
    // often for each, and a tile's start and end take about as long as 32 more values of k.
    double cost(const Contraction& problem) const override {
        const auto rounds = static_cast<double>((workgroups(problem) - 1) / 128 + 1);
        const double slowness = (1 + 16.0 * Tile::threads / (Tile::m * Tile::n)) * (any_operator ? 1.2 : 1);
        return rounds * Tile::m * Tile::n * (static_cast<double>(count(problem.k)) + 32) * slowness;
    }

    Status run(const Contraction& problem, const Call& call) const override {
        return check(problem).and_then([&] {
            const Arrangement p = arrange(problem);
            const auto grid = static_cast<index_t>(workgroups(problem));
            if constexpr (any_operator) {
                return launch<true, true>(p, call, grid);
            } else {
                if (p.a_along_k)
                    return p.b_along_k ? launch<true, true>(p, call, grid)
                                       : launch<true, false>(p, call, grid);
                return p.b_along_k ? launch<false, true>(p, call, grid) : launch<false, false>(p, call, grid);
            }
        });
    }

private:
    static_assert(Tile::m == Tile::n,
                  "the number of tiles must not depend on whether the operands are swapped");

    static int64_t workgroups(const Contraction& p) {
        return ck_kernels::capped_product(
            count(p.batch), ck_kernels::GridwiseGemm<Tile>::tile_count(static_cast<index_t>(count(p.m)),
                                                                       static_cast<index_t>(count(p.n))));
    }

    static Value value_of(Scalar scalar) {
        if constexpr (std::is_floating_point_v<Value>) {
            return static_cast<Value>(scalar.real);
        } else {
            using Real = decltype(Value::real);
            return {static_cast<Real>(scalar.real), static_cast<Real>(scalar.imaginary)};
        }
    }

    template <bool AAlongK, bool BAlongK>
    static Status launch(const Arrangement& p, const Call& call, index_t grid) {
        const auto input = [&](Tensor tensor) { return static_cast<const T*>(call.inputs[tensor]); };
        const auto map = IndexMap::of;
        const Work<T> work{{input(p.swapped ? B : A), input(p.swapped ? A : B), input(C)},
                           static_cast<T*>(call.output),
                           value_of(call.alpha),
                           value_of(call.beta),
                           {p.a, p.b, p.c},
                           call.beta.real != 0 || call.beta.imaginary != 0,
                           {AAlongK ? allows_vectors(A, p.m, p.k) : allows_vectors(A, p.k, p.m),
                            BAlongK ? allows_vectors(B, p.n, p.k) : allows_vectors(B, p.k, p.n),
                            allows_vectors(C, p.m, p.n), allows_vectors(D, p.m, p.n)},
                           {map(p.batch, A), map(p.batch, B), map(p.batch, C), map(p.batch, D)},
                           {map(p.m, A), map(p.m, C), map(p.m, D)},
                           {map(p.n, B), map(p.n, C), map(p.n, D)},
                           {map(p.k, A), map(p.k, B)}};
        return ck_kernels::launch<Gridwise<T, Tile, AAlongK, BAlongK, Transform>>(grid, work, call.stream);
    }
};

} // namespace ck_tensor::contraction
