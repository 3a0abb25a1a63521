// The names of layouts are as in gemm.hpp.
#pragma once

#include "ck_kernels/device/device_batched_gemm.hpp"
#include "ck_kernels/instances/factory.hpp"

namespace ck_kernels {

void add_batched_gemm_f32_mk_kn_instances(
    InstanceList<DeviceBatchedGemm<float, Layout::RowMajor, Layout::RowMajor>>&);

#if CK_KERNELS_FULL_SET
void add_batched_gemm_f32_mk_nk_instances(
    InstanceList<DeviceBatchedGemm<float, Layout::RowMajor, Layout::ColumnMajor>>&);
void add_batched_gemm_f32_km_kn_instances(
    InstanceList<DeviceBatchedGemm<float, Layout::ColumnMajor, Layout::RowMajor>>&);
void add_batched_gemm_f32_km_nk_instances(
    InstanceList<DeviceBatchedGemm<float, Layout::ColumnMajor, Layout::ColumnMajor>>&);
void add_batched_gemm_f16_mk_kn_instances(
    InstanceList<DeviceBatchedGemm<half_t, Layout::RowMajor, Layout::RowMajor>>&);
void add_batched_gemm_f16_mk_nk_instances(
    InstanceList<DeviceBatchedGemm<half_t, Layout::RowMajor, Layout::ColumnMajor>>&);
void add_batched_gemm_f16_km_kn_instances(
    InstanceList<DeviceBatchedGemm<half_t, Layout::ColumnMajor, Layout::RowMajor>>&);
void add_batched_gemm_f16_km_nk_instances(
    InstanceList<DeviceBatchedGemm<half_t, Layout::ColumnMajor, Layout::ColumnMajor>>&);
void add_batched_gemm_bf16_mk_kn_instances(
    InstanceList<DeviceBatchedGemm<bf16_t, Layout::RowMajor, Layout::RowMajor>>&);
void add_batched_gemm_bf16_mk_nk_instances(
    InstanceList<DeviceBatchedGemm<bf16_t, Layout::RowMajor, Layout::ColumnMajor>>&);
void add_batched_gemm_bf16_km_kn_instances(
    InstanceList<DeviceBatchedGemm<bf16_t, Layout::ColumnMajor, Layout::RowMajor>>&);
void add_batched_gemm_bf16_km_nk_instances(
    InstanceList<DeviceBatchedGemm<bf16_t, Layout::ColumnMajor, Layout::ColumnMajor>>&);
#endif

template <typename T, Layout ALayout, Layout BLayout>
struct InstanceFactory<DeviceBatchedGemm<T, ALayout, BLayout>>
    : InstanceAdders<
#if CK_KERNELS_FULL_SET
          add_batched_gemm_f32_mk_nk_instances, add_batched_gemm_f32_km_kn_instances,
          add_batched_gemm_f32_km_nk_instances, add_batched_gemm_f16_mk_kn_instances,
          add_batched_gemm_f16_mk_nk_instances, add_batched_gemm_f16_km_kn_instances,
          add_batched_gemm_f16_km_nk_instances, add_batched_gemm_bf16_mk_kn_instances,
          add_batched_gemm_bf16_mk_nk_instances, add_batched_gemm_bf16_km_kn_instances,
          add_batched_gemm_bf16_km_nk_instances,
#endif
          add_batched_gemm_f32_mk_kn_instances> {
};

} // namespace ck_kernels
