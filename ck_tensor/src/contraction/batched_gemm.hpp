// A contraction that is a plain batched GEMM, left to ck_kernels.
#pragma once

#include "ck_kernels/device/impl/device_batched_gemm_tiled.hpp"
#include "tiled.hpp"

namespace ck_tensor::contraction {

template <typename T, typename Tile>
class BatchedGemm final : public Kernel<Contraction> {
    using Layout = ck_kernels::Layout;

public:
    std::string name() const override { return "batched-gemm-" + tile_name<Tile>(); }

    Status check(const Contraction& problem) const override {
        return general_.check(problem).and_then([&] {
            return with_gemm(arrange(problem),
                             [](const auto& gemm, const auto& folded) { return gemm.check(folded); });
        });
    }

    // On large problems it has measured a little slower than the general kernel. Timing may still choose it.
    double cost(const Contraction& problem) const override { return 1.05 * general_.cost(problem); }

    Status run(const Contraction& problem, const Call& call) const override {
        // A GEMM has no scalars, and a plan is made before they are known.
        if (call.alpha.real != 1 || call.beta.real != 0) return general_.run(problem, call);
        return general_.check(problem).and_then([&] {
            const Arrangement p = arrange(problem);
            const auto *a = static_cast<const T*>(call.inputs[p.swapped ? B : A]),
                       *b = static_cast<const T*>(call.inputs[p.swapped ? A : B]);
            return with_gemm(p, [&](const auto& gemm, const auto& folded) {
                return gemm.run({folded, a, b, static_cast<T*>(call.output)}, call.stream);
            });
        });
    }

private:
    // The distance between a matrix's lines. It is 0, which a GEMM rejects, if they are not contiguous or too
    // far apart.
    static index_t leading(Tensor tensor, const Modes& lines, const Modes& line) {
        if (!line.empty() && line[0].strides[tensor] != 1) return 0;
        const int64_t stride = lines.empty() ? count(line) : lines[0].strides[tensor];
        return stride <= INT32_MAX ? static_cast<index_t>(stride) : 0;
    }

    template <Layout ALayout, Layout BLayout>
    using Gemm = ck_kernels::DeviceBatchedGemmTiled<T, ALayout, BLayout, Tile>;

    // Calls use(instance, problem).
    template <typename Use>
    static Status with_gemm(const Arrangement& p, Use use) {
        const auto length = [](const Modes& modes) { return static_cast<index_t>(count(modes)); };
        const auto between_batches = [&](Tensor tensor) {
            return p.batch.empty() ? 0 : p.batch[0].strides[tensor];
        };
        const ck_kernels::BatchedGemmProblem folded{
            {length(p.m), length(p.n), length(p.k), p.a_along_k ? leading(A, p.m, p.k) : leading(A, p.k, p.m),
             p.b_along_k ? leading(B, p.n, p.k) : leading(B, p.k, p.n), leading(D, p.m, p.n)},
            length(p.batch),
            between_batches(A),
            between_batches(B),
            between_batches(D)};
        if (std::max({p.batch.size(), p.m.size(), p.n.size(), p.k.size()}) > 1)
            return Status::failure("a batched GEMM has one mode of each kind");

        constexpr Layout row = Layout::RowMajor;
        if (p.a_along_k && !p.b_along_k) return use(Gemm<row, row>(), folded);
#if CK_TENSOR_FULL_SET
        constexpr Layout column = Layout::ColumnMajor;
        if (p.a_along_k) return use(Gemm<row, column>(), folded);
        return p.b_along_k ? use(Gemm<column, column>(), folded) : use(Gemm<column, row>(), folded);
#else
        return Status::failure("a batched GEMM with a transposed operand needs CK_TENSOR_FULL_SET");
#endif
    }

    Tiled<T, Tile> general_;
};

} // namespace ck_tensor::contraction
