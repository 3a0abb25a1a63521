// The instances that each add_*_instances function of grouped_conv.hpp adds.
#pragma once

#include "ck_kernels/device/impl/device_grouped_conv_tiled.hpp"
#include "ck_kernels/instances/grouped_conv.hpp"

namespace ck_kernels {

template <template <typename, index_t, typename, bool> class Tiled, typename T, index_t Dims,
          typename Operation>
void add_conv_list(InstanceList<Operation>& instances) {
    add_instance<Tiled<T, Dims, SmallTile, false>>(instances);
    add_instance<Tiled<T, Dims, SmallTile, true>>(instances);
#if CK_KERNELS_FULL_SET
    add_instance<Tiled<T, Dims, BigConvTile, false>>(instances);
    add_instance<Tiled<T, Dims, BigConvTile, true>>(instances);
    add_instance<Tiled<T, Dims, MatrixCoreTile, false>>(instances);
#endif
}

template <typename T, index_t Dims>
void add_list(InstanceList<DeviceConvForward<T, Dims>>& instances) {
    add_conv_list<DeviceConvForwardTiled, T, Dims>(instances);
}

template <typename T, index_t Dims>
void add_list(InstanceList<DeviceConvBackwardData<T, Dims>>& instances) {
    add_conv_list<DeviceConvBackwardDataTiled, T, Dims>(instances);
}

template <typename T, index_t Dims>
void add_list(InstanceList<DeviceConvBackwardWeight<T, Dims>>& instances) {
    add_conv_list<DeviceConvBackwardWeightTiled, T, Dims>(instances);
}

} // namespace ck_kernels
