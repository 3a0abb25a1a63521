#include "gemm_streamk_lists.hpp"

namespace ck_kernels {

void add_gemm_streamk_f32_mk_nk_instances(
    InstanceList<DeviceGemmStreamK<float, Layout::RowMajor, Layout::ColumnMajor>>& instances) {
    add_list(instances);
}

void add_gemm_streamk_f32_km_kn_instances(
    InstanceList<DeviceGemmStreamK<float, Layout::ColumnMajor, Layout::RowMajor>>& instances) {
    add_list(instances);
}

void add_gemm_streamk_f32_km_nk_instances(
    InstanceList<DeviceGemmStreamK<float, Layout::ColumnMajor, Layout::ColumnMajor>>& instances) {
    add_list(instances);
}

} // namespace ck_kernels
