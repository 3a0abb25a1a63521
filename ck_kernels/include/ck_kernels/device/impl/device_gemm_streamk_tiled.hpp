#pragma once

#include "ck_kernels/device/device_gemm_streamk.hpp"
#include "ck_kernels/grid/gridwise_gemm_streamk.hpp"

namespace ck_kernels {

template <typename T, Layout ALayout, Layout BLayout, StreamKReductionStrategy Strategy,
          typename Tile = DefaultTile>
class DeviceGemmStreamKTiled final : public DeviceGemmStreamK<T, ALayout, BLayout> {
    using Kernel = GridwiseGemmStreamK<T, ALayout, BLayout, Tile, Strategy>;
    using SplitTiles = typename Kernel::SplitTiles;
    using Accumulator = typename Kernel::Accumulator;

public:
    InstanceInfo info() const override {
        return InstanceInfo::of<Tile>(Kernel::uses_workspace ? "streamk-workspace" : "streamk-atomic");
    }

    Status check(const StreamKProblem& problem) const override {
        if (const Status status = check_supported(); !status.ok()) return status;
        // The upper bound keeps the partition's products within 64 bits.
        if (problem.workgroups < 1 || problem.workgroups > 65536) {
            return Status::failure("workgroups must be between 1 and 65536");
        }
        return check_gemm_problem<T, ALayout, BLayout>(problem.gemm);
    }

    size_t workspace_bytes(const StreamKProblem& problem) const override {
        if (!Kernel::uses_workspace || !check(problem).ok()) return 0;
        const index_t workgroups = Kernel::partition(problem.gemm, problem.workgroups).workgroups;
        return sizeof(Accumulator) * Tile::threads * StreamKPartition::slots_per_workgroup * workgroups;
    }

    Status run(const StreamKArgument<T>& argument, Stream stream = nullptr) const override {
        if (const Status status = check(argument.problem); !status.ok()) return status;
        if (const Status status = check_gemm_pointers(argument); !status.ok()) return status;
        if (const Status status = check_workspace(argument); !status.ok()) return status;

        const GemmProblem& gemm = argument.problem.gemm;
        const StreamKPartition partition = Kernel::partition(gemm, argument.problem.workgroups);
        const index_t tiles = Kernel::Core::tile_count(gemm);
        const typename Kernel::Argument work{{gemm, argument.a, argument.b, argument.c},
                                             partition,
                                             static_cast<Accumulator*>(argument.workspace)};

        // The stream orders the two kernels, so no workgroup ever waits for another.
        if constexpr (Kernel::uses_workspace) {
            const Status status = launch<Kernel>(partition.workgroups, work, stream);
            return status.ok() ? launch<SplitTiles>(tiles, work, stream) : status;
        } else {
            const Status status = launch<SplitTiles>(tiles, work, stream);
            return status.ok() ? launch<Kernel>(partition.workgroups, work, stream) : status;
        }
    }

private:
    Status check_workspace(const StreamKArgument<T>& argument) const {
        if (!Kernel::uses_workspace) return Status::success();
        if (!argument.workspace || argument.workspace_bytes < workspace_bytes(argument.problem)) {
            return Status::failure("the workspace is null or smaller than workspace_bytes()");
        }
        if (reinterpret_cast<uintptr_t>(argument.workspace) % alignof(Accumulator) != 0) {
            return Status::failure("the workspace is not aligned for float");
        }
        return Status::success();
    }
};

} // namespace ck_kernels
