#include "gemm_streamk_lists.hpp"

namespace ck_kernels {

void add_gemm_streamk_f32_mk_kn_instances(
    InstanceList<DeviceGemmStreamK<float, Layout::RowMajor, Layout::RowMajor>>& instances) {
    add_list(instances);
}

} // namespace ck_kernels
