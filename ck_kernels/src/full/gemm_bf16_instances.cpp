#include "gemm_lists.hpp"

namespace ck_kernels {

void add_gemm_bf16_mk_kn_instances(
    InstanceList<DeviceGemm<bf16_t, Layout::RowMajor, Layout::RowMajor>>& instances) {
    add_list(instances);
}

void add_gemm_bf16_mk_nk_instances(
    InstanceList<DeviceGemm<bf16_t, Layout::RowMajor, Layout::ColumnMajor>>& instances) {
    add_list(instances);
}

void add_gemm_bf16_km_kn_instances(
    InstanceList<DeviceGemm<bf16_t, Layout::ColumnMajor, Layout::RowMajor>>& instances) {
    add_list(instances);
}

void add_gemm_bf16_km_nk_instances(
    InstanceList<DeviceGemm<bf16_t, Layout::ColumnMajor, Layout::ColumnMajor>>& instances) {
    add_list(instances);
}

} // namespace ck_kernels
