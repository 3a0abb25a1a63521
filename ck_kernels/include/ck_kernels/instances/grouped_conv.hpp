// Grouped convolution, in each direction.
#pragma once

#include "ck_kernels/device/device_grouped_conv.hpp"
#include "ck_kernels/instances/factory.hpp"

namespace ck_kernels {

void add_conv2d_forward_f32_instances(InstanceList<DeviceConvForward<float, 2>>&);
void add_conv2d_backward_data_f32_instances(InstanceList<DeviceConvBackwardData<float, 2>>&);
void add_conv2d_backward_weight_f32_instances(InstanceList<DeviceConvBackwardWeight<float, 2>>&);

#if CK_KERNELS_FULL_SET
void add_conv3d_forward_f32_instances(InstanceList<DeviceConvForward<float, 3>>&);
void add_conv2d_forward_f16_instances(InstanceList<DeviceConvForward<half_t, 2>>&);
void add_conv3d_forward_f16_instances(InstanceList<DeviceConvForward<half_t, 3>>&);
void add_conv2d_forward_bf16_instances(InstanceList<DeviceConvForward<bf16_t, 2>>&);
void add_conv3d_forward_bf16_instances(InstanceList<DeviceConvForward<bf16_t, 3>>&);
void add_conv3d_backward_data_f32_instances(InstanceList<DeviceConvBackwardData<float, 3>>&);
void add_conv2d_backward_data_f16_instances(InstanceList<DeviceConvBackwardData<half_t, 2>>&);
void add_conv3d_backward_data_f16_instances(InstanceList<DeviceConvBackwardData<half_t, 3>>&);
void add_conv2d_backward_data_bf16_instances(InstanceList<DeviceConvBackwardData<bf16_t, 2>>&);
void add_conv3d_backward_data_bf16_instances(InstanceList<DeviceConvBackwardData<bf16_t, 3>>&);
void add_conv3d_backward_weight_f32_instances(InstanceList<DeviceConvBackwardWeight<float, 3>>&);
void add_conv2d_backward_weight_f16_instances(InstanceList<DeviceConvBackwardWeight<half_t, 2>>&);
void add_conv3d_backward_weight_f16_instances(InstanceList<DeviceConvBackwardWeight<half_t, 3>>&);
void add_conv2d_backward_weight_bf16_instances(InstanceList<DeviceConvBackwardWeight<bf16_t, 2>>&);
void add_conv3d_backward_weight_bf16_instances(InstanceList<DeviceConvBackwardWeight<bf16_t, 3>>&);
#endif

template <typename T, index_t Dims>
struct InstanceFactory<DeviceConvForward<T, Dims>>
    : InstanceAdders<
#if CK_KERNELS_FULL_SET
          add_conv3d_forward_f32_instances, add_conv2d_forward_f16_instances,
          add_conv3d_forward_f16_instances, add_conv2d_forward_bf16_instances,
          add_conv3d_forward_bf16_instances,
#endif
          add_conv2d_forward_f32_instances> {
};

template <typename T, index_t Dims>
struct InstanceFactory<DeviceConvBackwardData<T, Dims>>
    : InstanceAdders<
#if CK_KERNELS_FULL_SET
          add_conv3d_backward_data_f32_instances, add_conv2d_backward_data_f16_instances,
          add_conv3d_backward_data_f16_instances, add_conv2d_backward_data_bf16_instances,
          add_conv3d_backward_data_bf16_instances,
#endif
          add_conv2d_backward_data_f32_instances> {
};

template <typename T, index_t Dims>
struct InstanceFactory<DeviceConvBackwardWeight<T, Dims>>
    : InstanceAdders<
#if CK_KERNELS_FULL_SET
          add_conv3d_backward_weight_f32_instances, add_conv2d_backward_weight_f16_instances,
          add_conv3d_backward_weight_f16_instances, add_conv2d_backward_weight_bf16_instances,
          add_conv3d_backward_weight_bf16_instances,
#endif
          add_conv2d_backward_weight_f32_instances> {
};

} // namespace ck_kernels
