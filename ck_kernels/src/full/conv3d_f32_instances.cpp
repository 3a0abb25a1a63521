#include "grouped_conv_lists.hpp"

namespace ck_kernels {

void add_conv3d_forward_f32_instances(InstanceList<DeviceConvForward<float, 3>>& instances) {
    add_list(instances);
}

void add_conv3d_backward_data_f32_instances(InstanceList<DeviceConvBackwardData<float, 3>>& instances) {
    add_list(instances);
}

void add_conv3d_backward_weight_f32_instances(InstanceList<DeviceConvBackwardWeight<float, 3>>& instances) {
    add_list(instances);
}

} // namespace ck_kernels
