#pragma once

#include "ck_kernels/device/device_gemm.hpp"
#include "ck_kernels/grid/gridwise_gemm.hpp"

namespace ck_kernels {

template <typename T, Layout ALayout, Layout BLayout, typename Tile = DefaultTile>
class DeviceGemmTiled final : public DeviceGemm<T, ALayout, BLayout> {
    using Kernel = GridwiseGemm<T, ALayout, BLayout, Tile>;

public:
    InstanceInfo info() const override { return InstanceInfo::of<Tile>("tiled"); }

    Status check(const GemmProblem& problem) const override {
        if (const Status status = check_supported(); !status.ok()) return status;
        return check_gemm_problem<T, ALayout, BLayout>(problem);
    }

    Status run(const GemmArgument<T>& argument, Stream stream = nullptr) const override {
        if (const Status status = check(argument.problem); !status.ok()) return status;
        if (const Status status = check_gemm_pointers(argument); !status.ok()) return status;
        return launch<Kernel>(Kernel::tile_count(argument.problem), argument, stream);
    }
};

} // namespace ck_kernels
