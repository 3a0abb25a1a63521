// The names of layouts are as in gemm.hpp.
#pragma once

#include "ck_kernels/device/device_gemm_streamk.hpp"
#include "ck_kernels/instances/factory.hpp"

namespace ck_kernels {

void add_gemm_streamk_f32_mk_kn_instances(
    InstanceList<DeviceGemmStreamK<float, Layout::RowMajor, Layout::RowMajor>>&);

#if CK_KERNELS_FULL_SET
void add_gemm_streamk_f32_mk_nk_instances(
    InstanceList<DeviceGemmStreamK<float, Layout::RowMajor, Layout::ColumnMajor>>&);
void add_gemm_streamk_f32_km_kn_instances(
    InstanceList<DeviceGemmStreamK<float, Layout::ColumnMajor, Layout::RowMajor>>&);
void add_gemm_streamk_f32_km_nk_instances(
    InstanceList<DeviceGemmStreamK<float, Layout::ColumnMajor, Layout::ColumnMajor>>&);
void add_gemm_streamk_f16_mk_kn_instances(
    InstanceList<DeviceGemmStreamK<half_t, Layout::RowMajor, Layout::RowMajor>>&);
void add_gemm_streamk_f16_mk_nk_instances(
    InstanceList<DeviceGemmStreamK<half_t, Layout::RowMajor, Layout::ColumnMajor>>&);
void add_gemm_streamk_f16_km_kn_instances(
    InstanceList<DeviceGemmStreamK<half_t, Layout::ColumnMajor, Layout::RowMajor>>&);
void add_gemm_streamk_f16_km_nk_instances(
    InstanceList<DeviceGemmStreamK<half_t, Layout::ColumnMajor, Layout::ColumnMajor>>&);
void add_gemm_streamk_bf16_mk_kn_instances(
    InstanceList<DeviceGemmStreamK<bf16_t, Layout::RowMajor, Layout::RowMajor>>&);
void add_gemm_streamk_bf16_mk_nk_instances(
    InstanceList<DeviceGemmStreamK<bf16_t, Layout::RowMajor, Layout::ColumnMajor>>&);
void add_gemm_streamk_bf16_km_kn_instances(
    InstanceList<DeviceGemmStreamK<bf16_t, Layout::ColumnMajor, Layout::RowMajor>>&);
void add_gemm_streamk_bf16_km_nk_instances(
    InstanceList<DeviceGemmStreamK<bf16_t, Layout::ColumnMajor, Layout::ColumnMajor>>&);
#endif

template <typename T, Layout ALayout, Layout BLayout>
struct InstanceFactory<DeviceGemmStreamK<T, ALayout, BLayout>>
    : InstanceAdders<
#if CK_KERNELS_FULL_SET
          add_gemm_streamk_f32_mk_nk_instances, add_gemm_streamk_f32_km_kn_instances,
          add_gemm_streamk_f32_km_nk_instances, add_gemm_streamk_f16_mk_kn_instances,
          add_gemm_streamk_f16_mk_nk_instances, add_gemm_streamk_f16_km_kn_instances,
          add_gemm_streamk_f16_km_nk_instances, add_gemm_streamk_bf16_mk_kn_instances,
          add_gemm_streamk_bf16_mk_nk_instances, add_gemm_streamk_bf16_km_kn_instances,
          add_gemm_streamk_bf16_km_nk_instances,
#endif
          add_gemm_streamk_f32_mk_kn_instances> {
};

} // namespace ck_kernels
