// The instances that each add_*_instances function of batched_gemm.hpp adds.
#pragma once

#include "ck_kernels/device/impl/device_batched_gemm_tiled.hpp"
#include "ck_kernels/instances/batched_gemm.hpp"

namespace ck_kernels {

template <typename T, Layout A, Layout B>
void add_list(InstanceList<DeviceBatchedGemm<T, A, B>>& instances) {
    add_instance<DeviceBatchedGemmTiled<T, A, B, SmallTile>>(instances);
#if CK_KERNELS_FULL_SET
    add_instance<DeviceBatchedGemmTiled<T, A, B, SmallTile, true>>(instances);
    // In bf16 it spills registers on gfx942.
    if constexpr (!std::is_same_v<T, bf16_t>)
        add_instance<DeviceBatchedGemmTiled<T, A, B, BiggestTile>>(instances);
    add_instance<DeviceBatchedGemmTiled<T, A, B, MatrixCoreTile>>(instances);
#endif
}

} // namespace ck_kernels
