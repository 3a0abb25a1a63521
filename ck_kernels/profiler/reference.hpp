// The operands of a run, and each element of its result by the definition alone. This shares no indexing with
// the kernels, and runs both on the host and, one thread an element, on the GPU.
#pragma once

#include "ck_kernels/core/convert.hpp"

namespace ck_kernels::profiler {

enum class DataType { F32, F16, BF16 };

CK_KERNELS_HOST_DEVICE inline float not_a_number() { return bit_cast<float>(0x7fc00000u); }

struct Tensor {
    DataType type;
    long_index_t size; // In elements, with the gaps.
    void* data = nullptr;
    // In each `batch_stride` elements there are `lines` runs of `length`, `stride` apart. The rest are gaps.
    long_index_t batch_stride = size;
    long_index_t lines = 1;
    long_index_t length = size;
    long_index_t stride = size;

    size_t bytes() const { return static_cast<size_t>(size) * (type == DataType::F32 ? 4 : 2); }

    CK_KERNELS_HOST_DEVICE bool is_gap(long_index_t index) const {
        return length < size &&
               (index % batch_stride / stride >= lines || index % batch_stride % stride >= length);
    }

    CK_KERNELS_HOST_DEVICE float get(long_index_t index) const {
        if (type == DataType::F16) return to_float(static_cast<const half_t*>(data)[index]);
        if (type == DataType::BF16) return to_float(static_cast<const bf16_t*>(data)[index]);
        return static_cast<const float*>(data)[index];
    }

    CK_KERNELS_HOST_DEVICE void set(long_index_t index, float value) const {
        if (type == DataType::F16)
            static_cast<half_t*>(data)[index] = from_float<half_t>(value);
        else if (type == DataType::BF16)
            static_cast<bf16_t*>(data)[index] = from_float<bf16_t>(value);
        else
            static_cast<float*>(data)[index] = value;
    }
};

struct GemmDefinition {
    long_index_t k;
    bool a_row_major;
    bool b_row_major;
    bool c_row_major;

    CK_KERNELS_HOST_DEVICE double element(const Tensor& a, const Tensor& b, const Tensor& c,
                                          long_index_t index) const {
        const long_index_t batch = index / c.batch_stride;
        const long_index_t line = index % c.batch_stride / c.stride,
                           place = index % c.batch_stride % c.stride;
        const long_index_t m = c_row_major ? line : place, n = c_row_major ? place : line;
        double sum = 0;
        for (long_index_t i = 0; i < k; ++i) {
            sum +=
                double{a.get(batch * a.batch_stride + (a_row_major ? m * a.stride + i : i * a.stride + m))} *
                b.get(batch * b.batch_stride + (b_row_major ? i * b.stride + n : n * b.stride + i));
        }
        return sum;
    }
};

// Always in three dimensions: an image has a depth of 1.
struct ConvDefinition {
    long_index_t batch, groups, c, k;
    long_index_t input[3], output[3], filter[3], stride[3], dilation[3], pad[3];

    CK_KERNELS_HOST_DEVICE double forward(const Tensor& x, const Tensor& w, long_index_t index) const {
        const long_index_t filter_index = index % (groups * k);
        const Pixel out = pixel_at(index / (groups * k), output);
        double sum = 0;
        for (long_index_t tap = 0; tap < taps(); ++tap) {
            const long_index_t in = input_pixel(out, pixel_at(tap, filter));
            for (long_index_t i = 0; in >= 0 && i < c; ++i) {
                sum += double{x.get((in * groups + filter_index / k) * c + i)} *
                       w.get((filter_index * taps() + tap) * c + i);
            }
        }
        return sum;
    }

    CK_KERNELS_HOST_DEVICE double backward_data(const Tensor& dy, const Tensor& w, long_index_t index) const {
        const long_index_t group = index / c % groups;
        const Pixel in = pixel_at(index / (groups * c), input);
        double sum = 0;
        for (long_index_t tap = 0; tap < taps(); ++tap) {
            const Pixel within = pixel_at(tap, filter);
            long_index_t out = in.image;
            for (int d = 0; d < 3 && out >= 0; ++d) {
                const long_index_t reach = in.at[d] + pad[d] - within.at[d] * dilation[d];
                const bool hits = reach >= 0 && reach % stride[d] == 0 && reach / stride[d] < output[d];
                out = hits ? out * output[d] + reach / stride[d] : -1;
            }
            for (long_index_t i = group * k; out >= 0 && i < (group + 1) * k; ++i) {
                sum += double{dy.get(out * groups * k + i)} * w.get((i * taps() + tap) * c + index % c);
            }
        }
        return sum;
    }

    CK_KERNELS_HOST_DEVICE double backward_weight(const Tensor& dy, const Tensor& x,
                                                  long_index_t index) const {
        const long_index_t filter_index = index / (c * taps());
        const long_index_t channel = filter_index / k * c + index % c;
        const Pixel within = pixel_at(index / c % taps(), filter);
        double sum = 0;
        long_index_t out_index = 0;
        Pixel out;
        for (out.image = 0; out.image < batch; ++out.image) {
            for (out.at[0] = 0; out.at[0] < output[0]; ++out.at[0]) {
                for (out.at[1] = 0; out.at[1] < output[1]; ++out.at[1]) {
                    for (out.at[2] = 0; out.at[2] < output[2]; ++out.at[2], ++out_index) {
                        const long_index_t in = input_pixel(out, within);
                        if (in < 0) continue;
                        sum += double{dy.get(out_index * groups * k + filter_index)} *
                               x.get(in * groups * c + channel);
                    }
                }
            }
        }
        return sum;
    }

    CK_KERNELS_HOST_DEVICE long_index_t taps() const { return filter[0] * filter[1] * filter[2]; }

private:
    struct Pixel {
        long_index_t image;
        long_index_t at[3];
    };

    static CK_KERNELS_HOST_DEVICE Pixel pixel_at(long_index_t index, const long_index_t (&lengths)[3]) {
        const long_index_t row = index / lengths[2], plane = row / lengths[1];
        return {plane / lengths[0], {plane % lengths[0], row % lengths[1], index % lengths[2]}};
    }

    // -1 for padding.
    CK_KERNELS_HOST_DEVICE long_index_t input_pixel(const Pixel& out, const Pixel& tap) const {
        long_index_t index = out.image;
        for (int d = 0; d < 3; ++d) {
            const long_index_t at = out.at[d] * stride[d] + tap.at[d] * dilation[d] - pad[d];
            if (at < 0 || at >= input[d]) return -1;
            index = index * input[d] + at;
        }
        return index;
    }
};

enum class Computation { Gemm, ConvForward, ConvBackwardData, ConvBackwardWeight };

// c is computed from a and b.
struct Workload {
    Computation computation;
    Tensor a, b, c;
    long_index_t terms; // The most products that are summed for one element.
    double operations;
    GemmDefinition gemm;
    ConvDefinition conv;

    // A gap must be left as it was filled.
    CK_KERNELS_HOST_DEVICE float expected(long_index_t index) const {
        if (c.is_gap(index)) return not_a_number();
        switch (computation) {
        case Computation::Gemm:
            return static_cast<float>(gemm.element(a, b, c, index));
        case Computation::ConvForward:
            return static_cast<float>(conv.forward(a, b, index));
        case Computation::ConvBackwardData:
            return static_cast<float>(conv.backward_data(a, b, index));
        default:
            return static_cast<float>(conv.backward_weight(a, b, index));
        }
    }
};

} // namespace ck_kernels::profiler
