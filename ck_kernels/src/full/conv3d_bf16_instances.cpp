#include "grouped_conv_lists.hpp"

namespace ck_kernels {

void add_conv3d_forward_bf16_instances(InstanceList<DeviceConvForward<bf16_t, 3>>& instances) {
    add_list(instances);
}

void add_conv3d_backward_data_bf16_instances(InstanceList<DeviceConvBackwardData<bf16_t, 3>>& instances) {
    add_list(instances);
}

void add_conv3d_backward_weight_bf16_instances(InstanceList<DeviceConvBackwardWeight<bf16_t, 3>>& instances) {
    add_list(instances);
}

} // namespace ck_kernels
