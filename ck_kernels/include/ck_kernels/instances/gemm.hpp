// Names give the dimensions of A and B, contiguous one last: mk_nk is a row-major A and a column-major B.
#pragma once

#include "ck_kernels/device/device_gemm.hpp"
#include "ck_kernels/instances/factory.hpp"

namespace ck_kernels {

void add_gemm_f32_mk_kn_instances(InstanceList<DeviceGemm<float, Layout::RowMajor, Layout::RowMajor>>&);
void add_gemm_f32_mk_nk_instances(InstanceList<DeviceGemm<float, Layout::RowMajor, Layout::ColumnMajor>>&);
void add_gemm_f32_km_kn_instances(InstanceList<DeviceGemm<float, Layout::ColumnMajor, Layout::RowMajor>>&);
void add_gemm_f32_km_nk_instances(InstanceList<DeviceGemm<float, Layout::ColumnMajor, Layout::ColumnMajor>>&);

#if CK_KERNELS_FULL_SET
void add_gemm_f16_mk_kn_instances(InstanceList<DeviceGemm<half_t, Layout::RowMajor, Layout::RowMajor>>&);
void add_gemm_f16_mk_nk_instances(InstanceList<DeviceGemm<half_t, Layout::RowMajor, Layout::ColumnMajor>>&);
void add_gemm_f16_km_kn_instances(InstanceList<DeviceGemm<half_t, Layout::ColumnMajor, Layout::RowMajor>>&);
void add_gemm_f16_km_nk_instances(
    InstanceList<DeviceGemm<half_t, Layout::ColumnMajor, Layout::ColumnMajor>>&);
void add_gemm_bf16_mk_kn_instances(InstanceList<DeviceGemm<bf16_t, Layout::RowMajor, Layout::RowMajor>>&);
void add_gemm_bf16_mk_nk_instances(InstanceList<DeviceGemm<bf16_t, Layout::RowMajor, Layout::ColumnMajor>>&);
void add_gemm_bf16_km_kn_instances(InstanceList<DeviceGemm<bf16_t, Layout::ColumnMajor, Layout::RowMajor>>&);
void add_gemm_bf16_km_nk_instances(
    InstanceList<DeviceGemm<bf16_t, Layout::ColumnMajor, Layout::ColumnMajor>>&);
#endif

template <typename T, Layout ALayout, Layout BLayout>
struct InstanceFactory<DeviceGemm<T, ALayout, BLayout>>
    : InstanceAdders<
#if CK_KERNELS_FULL_SET
          add_gemm_f16_mk_kn_instances, add_gemm_f16_mk_nk_instances, add_gemm_f16_km_kn_instances,
          add_gemm_f16_km_nk_instances, add_gemm_bf16_mk_kn_instances, add_gemm_bf16_mk_nk_instances,
          add_gemm_bf16_km_kn_instances, add_gemm_bf16_km_nk_instances,
#endif
          add_gemm_f32_mk_kn_instances, add_gemm_f32_mk_nk_instances, add_gemm_f32_km_kn_instances,
          add_gemm_f32_km_nk_instances> {
};

} // namespace ck_kernels
