#pragma once

#include "ck_kernels/device/device_gemm.hpp"
#include "ck_kernels/device/impl/instance_checks.hpp"
#include "ck_kernels/grid/matrix_views.hpp"

namespace ck_kernels {

template <typename T, Layout ALayout, Layout BLayout, typename Tile = SmallTile, bool LargeTensors = false>
class DeviceGemmTiled final : public DeviceGemm<T, ALayout, BLayout> {
    using Core = GridwiseGemm<Tile>;

public:
    // One workgroup for each tile.
    struct Kernel {
        using Argument = GemmArgument<T>;
        static constexpr index_t threads = Tile::threads, resident = Tile::resident;

        static CK_KERNELS_DEVICE void run(const Argument& argument) {
            const auto views = MatrixViews<T, ALayout, BLayout, LargeTensors>::of(argument);
            Core::compute_tile(views.a, views.b, views.c, argument.problem.k, workgroup_id());
        }
    };

    InstanceInfo info() const override { return describe_instance<Tile, LargeTensors>("tiled"); }

    Status check(const GemmProblem& problem) const override {
        return check_device<Tile>()
            .and_also(check_gemm_problem<T, ALayout, BLayout, LargeTensors>(problem))
            .and_then([&] { return check_grid_size(Core::tile_count(problem.m, problem.n), Tile::threads); });
    }

    Status run(const GemmArgument<T>& argument, Stream stream = nullptr) const override {
        const GemmProblem& problem = argument.problem;
        return check(problem).and_also(check_pointers(argument.a, argument.b, argument.c)).and_then([&] {
            return launch<Kernel>(static_cast<index_t>(Core::tile_count(problem.m, problem.n)), argument,
                                  stream);
        });
    }
};

} // namespace ck_kernels
