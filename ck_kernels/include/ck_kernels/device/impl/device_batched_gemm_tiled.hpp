#pragma once

#include "ck_kernels/device/device_batched_gemm.hpp"
#include "ck_kernels/grid/gridwise_gemm.hpp"

namespace ck_kernels {

template <typename T, Layout ALayout = Layout::RowMajor, Layout BLayout = Layout::RowMajor,
          typename Tile = DefaultTile>
class DeviceBatchedGemmTiled final : public DeviceBatchedGemm<T, ALayout, BLayout> {
    using Core = GridwiseGemm<T, ALayout, BLayout, Tile>;

public:
    // One workgroup for each tile of each batch.
    struct Kernel {
        using Argument = BatchedGemmArgument<T>;
        static constexpr index_t threads = Tile::threads;

        static CK_KERNELS_DEVICE void run(const Argument& argument) {
            const BatchedGemmProblem& problem = argument.problem;
            const index_t tiles = Core::tile_count(problem.gemm);
            const index_t batch = workgroup_id() / tiles;
            Core::compute_tile({problem.gemm, argument.a + batch * problem.batch_stride_a,
                                argument.b + batch * problem.batch_stride_b,
                                argument.c + batch * problem.batch_stride_c},
                               workgroup_id() % tiles);
        }
    };

    InstanceInfo info() const override { return InstanceInfo::of<Tile>("batched"); }

    Status check(const BatchedGemmProblem& problem) const override {
        if (const Status status = check_supported(); !status.ok()) return status;
        if (const Status status = check_gemm_problem<T, ALayout, BLayout>(problem.gemm); !status.ok()) {
            return status;
        }
        if (problem.batches < 1) return Status::failure("batches must be positive");
        if (problem.batch_stride_a < 0 || problem.batch_stride_b < 0 || problem.batch_stride_c < 0) {
            return Status::failure("batch strides must not be negative");
        }
        if (problem.batches > 1 && problem.batch_stride_c < problem.gemm.describe_c().span()) {
            return Status::failure("batch_stride_c is less than the span of one C");
        }
        // HIP counts the threads of a grid in 32 bits.
        if (workgroups(problem) > UINT32_MAX / Tile::threads) {
            return Status::failure("the batches hold too many tiles for one launch");
        }
        return Status::success();
    }

    Status run(const BatchedGemmArgument<T>& argument, Stream stream = nullptr) const override {
        if (const Status status = check(argument.problem); !status.ok()) return status;
        if (const Status status = check_gemm_pointers(argument); !status.ok()) return status;
        return launch<Kernel>(static_cast<index_t>(workgroups(argument.problem)), argument, stream);
    }

private:
    static long_index_t workgroups(const BatchedGemmProblem& problem) {
        return long_index_t{problem.batches} * Core::tile_count(problem.gemm);
    }
};

} // namespace ck_kernels
