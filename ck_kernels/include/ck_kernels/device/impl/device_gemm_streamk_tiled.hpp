#pragma once

#include "ck_kernels/device/device_gemm_streamk.hpp"
#include "ck_kernels/device/impl/instance_checks.hpp"
#include "ck_kernels/grid/gridwise_gemm_streamk.hpp"

namespace ck_kernels {

template <typename T, Layout ALayout, Layout BLayout, StreamKReductionStrategy Strategy,
          typename Tile = SmallTile, bool LargeTensors = false>
class DeviceGemmStreamKTiled final : public DeviceGemmStreamK<T, ALayout, BLayout> {
    using Core = GridwiseGemm<Tile>;
    using Kernel = StreamKKernel<T, ALayout, BLayout, Tile, LargeTensors, Strategy>;
    using SplitTiles = StreamKSplitTiles<T, Tile, LargeTensors, Strategy>;
    static constexpr bool uses_workspace = Strategy == StreamKReductionStrategy::Workspace;

    static_assert(uses_workspace || std::is_same_v<T, float>, "each atomic addition would round to 16 bits");

public:
    InstanceInfo info() const override {
        return describe_instance<Tile, LargeTensors>(uses_workspace ? "streamk-workspace" : "streamk-atomic");
    }

    Status check(const StreamKProblem& problem) const override {
        return check_device<Tile>()
            .and_also(check_gemm_problem<T, ALayout, BLayout, LargeTensors>(problem.gemm))
            .and_then([&] { return check_grid_size(tiles(problem.gemm), Tile::threads); })
            .and_then([&] {
                if (problem.workgroups < 1 || problem.workgroups > 65536) {
                    return Status::failure("workgroups must be between 1 and 65536");
                }
                // The partition multiplies the two.
                return partition(problem).total_steps < long_index_t{1} << 46
                           ? Status::success()
                           : Status::failure("the problem has too many steps to share out");
            });
    }

    size_t workspace_bytes(const StreamKProblem& problem) const override {
        if (!uses_workspace || !check(problem).ok()) return 0;
        return sizeof(float) * PartialTile<Tile>::size * StreamKPartition::slots_per_workgroup *
               partition(problem).workgroups;
    }

    Status run(const StreamKArgument<T>& argument, Stream stream = nullptr) const override {
        const StreamKProblem& problem = argument.problem;
        const Status status = check(problem)
                                  .and_also(check_pointers(argument.a, argument.b, argument.c))
                                  .and_also(check_workspace(argument.workspace, argument.workspace_bytes,
                                                            workspace_bytes(problem)));
        if (!status.ok()) return status;

        const StreamKWork<T> work{{problem.gemm, argument.a, argument.b, argument.c},
                                  partition(problem),
                                  static_cast<float*>(argument.workspace)};
        const auto shares = [&] { return launch<Kernel>(work.partition.workgroups, work, stream); };
        const auto split_tiles = [&] {
            return launch<SplitTiles>(static_cast<index_t>(tiles(problem.gemm)), work, stream);
        };
        // The stream orders the two kernels, so no workgroup ever waits for another.
        return uses_workspace ? shares().and_then(split_tiles) : split_tiles().and_then(shares);
    }

private:
    static long_index_t tiles(const GemmProblem& problem) { return Core::tile_count(problem.m, problem.n); }

    static StreamKPartition partition(const StreamKProblem& problem) {
        const index_t steps = Core::step_count(problem.gemm.k);
        const long_index_t total = tiles(problem.gemm) * steps;
        return {total, steps, total < problem.workgroups ? static_cast<index_t>(total) : problem.workgroups};
    }
};

} // namespace ck_kernels
