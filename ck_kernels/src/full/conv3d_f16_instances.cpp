#include "grouped_conv_lists.hpp"

namespace ck_kernels {

void add_conv3d_forward_f16_instances(InstanceList<DeviceConvForward<half_t, 3>>& instances) {
    add_list(instances);
}

void add_conv3d_backward_data_f16_instances(InstanceList<DeviceConvBackwardData<half_t, 3>>& instances) {
    add_list(instances);
}

void add_conv3d_backward_weight_f16_instances(InstanceList<DeviceConvBackwardWeight<half_t, 3>>& instances) {
    add_list(instances);
}

} // namespace ck_kernels
