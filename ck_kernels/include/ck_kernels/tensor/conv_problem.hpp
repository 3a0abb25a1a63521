// A grouped convolution in 2 or 3 dimensions, with channels last and no gaps:
//
//   input  [batch, (depth,) height, width, groups, input_channels]
//   weight [groups, output_channels, (z,) y, x, input_channels]
//   output [batch, (depth,) height, width, groups, output_channels]
#pragma once

#include "ck_kernels/tensor/size_check.hpp"

namespace ck_kernels {

// With its padding. Two positions, or two marks of an absent one, can then be added within index_t.
inline constexpr index_t max_image_length = (1 << 30) - 1;

// Channels are counted for each group. Arrays run from the slowest dimension to the fastest.
template <index_t Dims>
struct ConvProblem {
    static_assert(Dims == 2 || Dims == 3);

    index_t batch;
    index_t groups;
    index_t input_channels;
    index_t output_channels;
    index_t input[Dims];
    index_t filter[Dims];
    index_t stride[Dims];
    index_t dilation[Dims];
    index_t pad_before[Dims];
    index_t pad_after[Dims];

    // These two need a problem that passes check_conv_shape.
    CK_KERNELS_HOST_DEVICE constexpr index_t output_length(index_t d) const {
        return (input[d] + pad_before[d] + pad_after[d] - dilation[d] * (filter[d] - 1) - 1) / stride[d] + 1;
    }

    CK_KERNELS_HOST_DEVICE constexpr index_t taps() const {
        index_t taps = 1;
        for (index_t d = 0; d < Dims; ++d) taps *= filter[d];
        return taps;
    }

    constexpr long_index_t input_pixels() const {
        long_index_t pixels = batch;
        for (index_t d = 0; d < Dims; ++d) pixels = capped_product(pixels, input[d]);
        return pixels;
    }

    constexpr long_index_t output_pixels() const {
        long_index_t pixels = batch;
        for (index_t d = 0; d < Dims; ++d) pixels = capped_product(pixels, output_length(d));
        return pixels;
    }

    constexpr long_index_t input_size() const { return input_pixels() * groups * input_channels; }
    constexpr long_index_t output_size() const { return output_pixels() * groups * output_channels; }
    constexpr long_index_t weight_size() const {
        return long_index_t{groups} * output_channels * taps() * input_channels;
    }
};

// What holds for every instance, whatever its type and its indexing.
template <index_t Dims>
constexpr Status check_conv_shape(const ConvProblem<Dims>& p) {
    if (p.batch < 1 || p.groups < 1 || p.input_channels < 1 || p.output_channels < 1) {
        return Status::failure("batch, groups and channels must be positive");
    }
    long_index_t taps = 1;
    for (index_t d = 0; d < Dims; ++d) {
        if (p.input[d] < 1 || p.filter[d] < 1)
            return Status::failure("input and filter lengths must be positive");
        if (p.stride[d] < 1 || p.dilation[d] < 1)
            return Status::failure("strides and dilations must be positive");
        if (p.pad_before[d] < 0 || p.pad_after[d] < 0) return Status::failure("padding must not be negative");
        const long_index_t padded = long_index_t{p.input[d]} + p.pad_before[d] + p.pad_after[d];
        if (padded > max_image_length) return Status::failure("a padded input length must be below 2^30");
        if (long_index_t{p.dilation[d]} * (p.filter[d] - 1) >= padded) {
            return Status::failure("the dilated filter is larger than the padded input");
        }
        taps = capped_product(taps, p.filter[d]);
    }
    if (p.input_pixels() > max_gemm_length || p.output_pixels() > max_gemm_length) {
        return Status::failure("a batch must have fewer than 2^31 - 1023 pixels");
    }
    const index_t channels = p.input_channels > p.output_channels ? p.input_channels : p.output_channels;
    if (capped_product(channels, taps > p.groups ? taps : p.groups) > max_gemm_length) {
        return Status::failure("channels times groups, and times filter taps, must be below 2^31 - 1023");
    }
    return Status::success();
}

template <typename T, bool LargeTensors, index_t Dims>
constexpr Status check_conv_problem(const ConvProblem<Dims>& problem) {
    return check_conv_shape(problem).and_then([&] {
        return check_tensor_size<T, LargeTensors>(problem.input_size())
            .and_also(check_tensor_size<T, LargeTensors>(problem.weight_size()))
            .and_also(check_tensor_size<T, LargeTensors>(problem.output_size()));
    });
}

} // namespace ck_kernels
