#include "batched_gemm_lists.hpp"

namespace ck_kernels {

void add_batched_gemm_f32_mk_nk_instances(
    InstanceList<DeviceBatchedGemm<float, Layout::RowMajor, Layout::ColumnMajor>>& instances) {
    add_list(instances);
}

void add_batched_gemm_f32_km_kn_instances(
    InstanceList<DeviceBatchedGemm<float, Layout::ColumnMajor, Layout::RowMajor>>& instances) {
    add_list(instances);
}

void add_batched_gemm_f32_km_nk_instances(
    InstanceList<DeviceBatchedGemm<float, Layout::ColumnMajor, Layout::ColumnMajor>>& instances) {
    add_list(instances);
}

} // namespace ck_kernels
