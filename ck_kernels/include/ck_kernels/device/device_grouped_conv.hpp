// The three directions of a grouped convolution. Each overwrites its result.
#pragma once

#include "ck_kernels/device/device_operation.hpp"
#include "ck_kernels/tensor/conv_problem.hpp"

namespace ck_kernels {

template <typename T, index_t Dims>
struct ConvForwardArgument {
    ConvProblem<Dims> problem;
    const T* input;
    const T* weight;
    T* output;
};

template <typename T, index_t Dims>
class DeviceConvForward : public DeviceOperation<ConvProblem<Dims>, ConvForwardArgument<T, Dims>> {};

template <typename T, index_t Dims>
struct ConvBackwardDataArgument {
    ConvProblem<Dims> problem;
    const T* output_gradient;
    const T* weight;
    T* input_gradient;
};

template <typename T, index_t Dims>
class DeviceConvBackwardData : public DeviceOperation<ConvProblem<Dims>, ConvBackwardDataArgument<T, Dims>> {
};

// There are few weights and many pixels to sum over, so one workgroup for each tile would leave most of a GPU
// idle. `split_k` shares the pixels among that many. Above 1 it takes a workspace, and sums it in a fixed
// order.
template <index_t Dims>
struct ConvBackwardWeightProblem {
    ConvProblem<Dims> conv;
    index_t split_k;
};

template <typename T, index_t Dims>
struct ConvBackwardWeightArgument {
    ConvBackwardWeightProblem<Dims> problem;
    const T* output_gradient;
    const T* input;
    T* weight_gradient;
    void* workspace; // Device memory, aligned for float. Its contents need not be initialised.
    size_t workspace_bytes;
};

template <typename T, index_t Dims>
class DeviceConvBackwardWeight
    : public DeviceOperation<ConvBackwardWeightProblem<Dims>, ConvBackwardWeightArgument<T, Dims>> {};

} // namespace ck_kernels
