#include "gemm_streamk_lists.hpp"

namespace ck_kernels {

void add_gemm_streamk_f16_mk_kn_instances(
    InstanceList<DeviceGemmStreamK<half_t, Layout::RowMajor, Layout::RowMajor>>& instances) {
    add_list(instances);
}

void add_gemm_streamk_f16_mk_nk_instances(
    InstanceList<DeviceGemmStreamK<half_t, Layout::RowMajor, Layout::ColumnMajor>>& instances) {
    add_list(instances);
}

void add_gemm_streamk_f16_km_kn_instances(
    InstanceList<DeviceGemmStreamK<half_t, Layout::ColumnMajor, Layout::RowMajor>>& instances) {
    add_list(instances);
}

void add_gemm_streamk_f16_km_nk_instances(
    InstanceList<DeviceGemmStreamK<half_t, Layout::ColumnMajor, Layout::ColumnMajor>>& instances) {
    add_list(instances);
}

} // namespace ck_kernels
