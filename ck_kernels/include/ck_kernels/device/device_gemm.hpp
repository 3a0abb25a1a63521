#pragma once

#include "ck_kernels/device/device_operation.hpp"
#include "ck_kernels/tensor/gemm_problem.hpp"

namespace ck_kernels {

// C = A * B.
template <typename T, Layout ALayout, Layout BLayout>
class DeviceGemm : public DeviceOperation<GemmProblem, GemmArgument<T>> {};

} // namespace ck_kernels
