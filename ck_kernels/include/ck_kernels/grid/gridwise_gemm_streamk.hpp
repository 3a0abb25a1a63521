// Stream-K over the GEMM core. The steps of all tiles are laid end to end and shared evenly among a fixed
// number of workgroups, so a problem with few tiles and a long k still fills the GPU.
#pragma once

#include "ck_kernels/core/enums.hpp"
#include "ck_kernels/grid/matrix_views.hpp"

namespace ck_kernels {

// Which workgroup takes which steps. There are no more workgroups than steps, so none has an empty share.
struct StreamKPartition {
    long_index_t total_steps;
    index_t steps_per_tile;
    index_t workgroups;

    CK_KERNELS_HOST_DEVICE constexpr long_index_t share_begin(index_t workgroup) const {
        return workgroup * total_steps / workgroups;
    }

    CK_KERNELS_HOST_DEVICE constexpr long_index_t tile_begin(index_t tile) const {
        return long_index_t{tile} * steps_per_tile;
    }

    CK_KERNELS_HOST_DEVICE constexpr index_t owner(long_index_t step) const {
        return static_cast<index_t>(((step + 1) * workgroups - 1) / total_steps);
    }

    CK_KERNELS_HOST_DEVICE constexpr index_t first_owner(index_t tile) const {
        return owner(tile_begin(tile));
    }

    CK_KERNELS_HOST_DEVICE constexpr index_t last_owner(index_t tile) const {
        return owner(tile_begin(tile + 1) - 1);
    }

    // A share can hold two partial tiles: the one that it starts in, and the one that it ends in.
    static constexpr index_t slots_per_workgroup = 2;

    CK_KERNELS_HOST_DEVICE constexpr index_t slot(index_t workgroup, index_t tile) const {
        return workgroup * slots_per_workgroup + (share_begin(workgroup) < tile_begin(tile) ? 1 : 0);
    }
};

template <typename T>
struct StreamKWork {
    GemmArgument<T> gemm;
    StreamKPartition partition;
    float* partials; // Tile::m * Tile::n for each slot.
};

// A partial tile in the workspace, with each thread's values interleaved so that the accesses coalesce.
template <typename Tile>
struct PartialTile {
    static constexpr index_t size = Tile::m * Tile::n;

    template <typename T, typename Visit>
    static CK_KERNELS_DEVICE void for_each(const StreamKWork<T>& work, index_t workgroup, index_t tile,
                                           typename Tile::Sum& sum, Visit visit) {
        float* address = work.partials + size_t{size} * work.partition.slot(workgroup, tile) + thread_id();
        CK_KERNELS_UNROLL
        for (index_t i = 0; i < size / Tile::threads; ++i) {
            const index_t vector = i / vector_width;
            visit(address[i * Tile::threads],
                  sum.values[vector / Tile::vectors][vector % Tile::vectors].values[i % vector_width]);
        }
    }
};

// One workgroup for each share.
template <typename T, Layout ALayout, Layout BLayout, typename Tile, bool LargeTensors,
          StreamKReductionStrategy Strategy>
struct StreamKKernel {
    using Argument = StreamKWork<T>;
    using Core = GridwiseGemm<Tile>;
    static constexpr index_t threads = Tile::threads, resident = Tile::resident;

    static CK_KERNELS_DEVICE void run(const Argument& work) {
        const StreamKPartition& shares = work.partition;
        const auto views = MatrixViews<T, ALayout, BLayout, LargeTensors>::of(work.gemm);
        const long_index_t begin = shares.share_begin(workgroup_id());
        auto tile = wave_read_first_lane(static_cast<index_t>(begin / shares.steps_per_tile));
        auto first = wave_read_first_lane(static_cast<index_t>(begin - shares.tile_begin(tile)));
        for (auto left = wave_read_first_lane(shares.share_begin(workgroup_id() + 1) - begin); left > 0;
             ++tile, first = 0) {
            const index_t in_tile = shares.steps_per_tile - first;
            const index_t count = left < in_tile ? static_cast<index_t>(left) : in_tile;
            left -= count;

            const auto origin = Core::origin_of(tile, work.gemm.problem.n);
            auto sum = Core::multiply(views.a, views.b, origin, first, first + count);
            if (count == shares.steps_per_tile) {
                Core::store(views.c, origin, sum);
            } else if constexpr (Strategy == StreamKReductionStrategy::Workspace) {
                PartialTile<Tile>::for_each(work, workgroup_id(), tile, sum,
                                            [](float& slot, float part) { slot = part; });
            } else {
                Core::for_each_element(views.c, origin, sum,
                                       [](T* address, float part) { atomic_add(address, part); });
            }
        }
    }
};

// One workgroup for each tile. It writes those that several shares touch: zeros, before atomic additions, or
// the sum of the partial tiles, after they have reached the workspace.
template <typename T, typename Tile, bool LargeTensors, StreamKReductionStrategy Strategy>
struct StreamKSplitTiles {
    using Argument = StreamKWork<T>;
    using Core = GridwiseGemm<Tile>;
    static constexpr index_t threads = Tile::threads, resident = 1;

    static CK_KERNELS_DEVICE void run(const Argument& work) {
        const index_t tile = workgroup_id();
        const index_t first = work.partition.first_owner(tile), last = work.partition.last_owner(tile);
        if (first == last) return;

        typename Tile::Sum sum{};
        if constexpr (Strategy == StreamKReductionStrategy::Workspace) {
            for (index_t owner = first; owner <= last; ++owner) {
                PartialTile<Tile>::for_each(work, owner, tile, sum,
                                            [](float slot, float& total) { total += slot; });
            }
        }
        Core::store(view_c<LargeTensors>(work.gemm), Core::origin_of(tile, work.gemm.problem.n), sum);
    }
};

} // namespace ck_kernels
