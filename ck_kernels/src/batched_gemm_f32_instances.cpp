#include "batched_gemm_lists.hpp"

namespace ck_kernels {

void add_batched_gemm_f32_mk_kn_instances(
    InstanceList<DeviceBatchedGemm<float, Layout::RowMajor, Layout::RowMajor>>& instances) {
    add_list(instances);
}

} // namespace ck_kernels
