// The instances that each add_*_instances function of gemm_streamk.hpp adds.
#pragma once

#include "ck_kernels/device/impl/device_gemm_streamk_tiled.hpp"
#include "ck_kernels/instances/gemm_streamk.hpp"

namespace ck_kernels {

template <typename T, Layout A, Layout B>
void add_list(InstanceList<DeviceGemmStreamK<T, A, B>>& instances) {
    add_instance<DeviceGemmStreamKTiled<T, A, B, StreamKReductionStrategy::Workspace>>(instances);
    if constexpr (std::is_same_v<T, float>) {
        add_instance<DeviceGemmStreamKTiled<T, A, B, StreamKReductionStrategy::Atomic>>(instances);
    }
#if CK_KERNELS_FULL_SET
    add_instance<DeviceGemmStreamKTiled<T, A, B, StreamKReductionStrategy::Workspace, SmallTile, true>>(
        instances);
#endif
}

} // namespace ck_kernels
