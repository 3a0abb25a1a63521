#pragma once

#include "ck_kernels/device/device_operation.hpp"
#include "ck_kernels/tensor/gemm_problem.hpp"

namespace ck_kernels {

struct StreamKProblem {
    GemmProblem gemm;
    index_t workgroups; // How many share the work: usually a small multiple of the GPU's compute units.
};

template <typename T>
struct StreamKArgument {
    StreamKProblem problem;
    const T* a;
    const T* b;
    T* c;
    void* workspace; // Device memory, aligned for float. Its contents need not be initialised.
    size_t workspace_bytes;
};

// C = A * B, with the work shared evenly among workgroups, whatever the number of tiles.
template <typename T, Layout ALayout, Layout BLayout>
class DeviceGemmStreamK : public DeviceOperation<StreamKProblem, StreamKArgument<T>> {};

} // namespace ck_kernels
