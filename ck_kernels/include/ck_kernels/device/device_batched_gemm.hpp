#pragma once

#include "ck_kernels/device/device_operation.hpp"
#include "ck_kernels/tensor/gemm_problem.hpp"

namespace ck_kernels {

// Batch strides are in elements. A stride of 0 gives every batch the same A or B.
struct BatchedGemmProblem {
    GemmProblem gemm;
    index_t batches;
    long_index_t batch_stride_a;
    long_index_t batch_stride_b;
    long_index_t batch_stride_c;
};

template <typename T>
struct BatchedGemmArgument {
    BatchedGemmProblem problem;
    const T* a;
    const T* b;
    T* c;
};

// C[i] = A[i] * B[i] for each batch i, in one launch.
template <typename T, Layout ALayout, Layout BLayout>
class DeviceBatchedGemm : public DeviceOperation<BatchedGemmProblem, BatchedGemmArgument<T>> {};

} // namespace ck_kernels
