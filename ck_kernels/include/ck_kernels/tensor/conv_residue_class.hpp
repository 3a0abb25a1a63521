// Backward data with a stride, without the zeros between outputs.
//
// Input pixel x takes from output o through tap t where x + pad - t * dilation = o * stride. So the pixels
// with the same x % stride, a residue class, share their taps, and those are evenly spaced. Within a class
// the next pixel takes from the next output: it is a convolution of the output, with a stride of 1.
#pragma once

#include "ck_kernels/tensor/conv_descriptors.hpp"

namespace ck_kernels {

// How many classes a dimension has pixels in.
template <index_t Dims>
CK_KERNELS_HOST_DEVICE constexpr index_t count_residues(const ConvProblem<Dims>& p, index_t d) {
    return p.stride[d] < p.input[d] ? p.stride[d] : p.input[d];
}

template <index_t Dims>
struct ResidueClass {
    index_t first_pixel[Dims];
    Coordinate<Dims> pixels;
    index_t first_tap[Dims];
    index_t tap_step[Dims];
    index_t taps[Dims]; // 0 where no tap reaches the class.

    CK_KERNELS_HOST_DEVICE static constexpr index_t count(const ConvProblem<Dims>& p) {
        index_t classes = 1;
        for (index_t d = 0; d < Dims; ++d) classes *= count_residues(p, d);
        return classes;
    }

    // The pixels of the first class in the whole batch. No class has more.
    CK_KERNELS_HOST_DEVICE static constexpr index_t most_pixels(const ConvProblem<Dims>& p) {
        index_t most = p.batch;
        for (index_t d = 0; d < Dims; ++d) most *= ceil_div(p.input[d], p.stride[d]);
        return most;
    }

    static CK_KERNELS_DEVICE ResidueClass of(const ConvProblem<Dims>& p, index_t number) {
        ResidueClass c{};
        CK_KERNELS_UNROLL
        for (index_t d = Dims - 1; d >= 0; --d) {
            c.first_pixel[d] = number % count_residues(p, d);
            number /= count_residues(p, d);
            c.pixels.at[d] = ceil_div(p.input[d] - c.first_pixel[d], p.stride[d]);
            CK_KERNELS_NO_UNROLL
            for (index_t tap = 0; tap < p.filter[d]; ++tap) {
                if (c.reach(p, d, tap) % p.stride[d] != 0) continue;
                if (c.taps[d] == 0) c.first_tap[d] = tap;
                if (c.taps[d] == 1) c.tap_step[d] = tap - c.first_tap[d];
                ++c.taps[d];
            }
        }
        return wave_read_first_lane(c);
    }

    CK_KERNELS_DEVICE bool is_reached() const {
        bool reached = true;
        CK_KERNELS_UNROLL
        for (index_t d = 0; d < Dims; ++d) reached &= taps[d] > 0;
        return reached;
    }

    // The output that the first pixel takes from through a tap, times the stride.
    CK_KERNELS_DEVICE index_t reach(const ConvProblem<Dims>& p, index_t d, index_t tap) const {
        return first_pixel[d] + p.pad_before[d] - tap * p.dilation[d];
    }

    // The output, with a row for each of the class's pixels, and a column for each of its taps and each
    // output channel. A later tap takes from an earlier output, so the dilation is negative.
    template <typename Offset>
    CK_KERNELS_DEVICE InputWindows<Dims, Offset> windows(const ConvProblem<Dims>& p) const {
        ConvProblem<Dims> over_output = p;
        over_output.input_channels = p.output_channels;
        CK_KERNELS_UNROLL
        for (index_t d = 0; d < Dims; ++d) {
            over_output.input[d] = wave_read_first_lane(p.output_length(d));
            over_output.filter[d] = taps[d];
            over_output.stride[d] = 1;
            over_output.dilation[d] = wave_read_first_lane(-tap_step[d] * p.dilation[d] / p.stride[d]);
            over_output.pad_before[d] = wave_read_first_lane(-reach(p, d, first_tap[d]) / p.stride[d]);
        }
        return {over_output, count_pixels(p.batch, pixels), over_output.taps() * p.output_channels,
                unflatten_pixel(pixels), unflatten_tap(taps, p.output_channels)};
    }
};

// Evenly spaced points of a tensor, by their coordinates. The sum may wrap around on its way.
template <index_t Dims, typename Offset>
struct Lattice {
    Unflatten<Dims + 1> split;
    Offset first;
    Offset steps[Dims + 1];

    CK_KERNELS_DEVICE Offset operator()(index_t index) const {
        const auto coordinate = split(index);
        Offset offset = first;
        CK_KERNELS_UNROLL
        for (index_t d = 0; d <= Dims; ++d) offset += static_cast<uint32_t>(coordinate.at[d]) * steps[d];
        return offset;
    }
};

// The weights, with a row for each of a class's taps and each output channel, and a column for each input
// channel.
template <index_t Dims, typename Offset>
struct ClassWeights : MatrixDescriptor<Offset> {
    Lattice<Dims, Offset> row_start;

    static CK_KERNELS_DEVICE ClassWeights of(const ConvProblem<Dims>& p, const ResidueClass<Dims>& c,
                                             const InputWindows<Dims, Offset>& windows) {
        Lattice<Dims, Offset> start{windows.tap, 0, {}};
        const auto channels = static_cast<uint32_t>(p.input_channels);
        uint32_t pitch = channels; // One filter has fewer than 2^31 weights.
        CK_KERNELS_UNROLL
        for (index_t d = Dims - 1; d >= 0; --d) {
            start.first += pitch * c.first_tap[d];
            start.steps[d] = pitch * c.tap_step[d];
            pitch *= p.filter[d];
        }
        start.steps[Dims] = pitch;
        return {{windows.columns, p.input_channels, channels}, start};
    }

    CK_KERNELS_DEVICE Location<Offset> row(index_t i) const { return {row_start(i), i < this->rows}; }
};

// Where each of a class's pixels starts in the input.
template <typename Offset, index_t Dims>
CK_KERNELS_DEVICE Lattice<Dims, Offset> locate_pixels(const ConvProblem<Dims>& p,
                                                      const ResidueClass<Dims>& c) {
    Lattice<Dims, Offset> start{unflatten_pixel(c.pixels), 0, {}};
    Offset pitch = static_cast<uint32_t>(p.groups * p.input_channels);
    CK_KERNELS_UNROLL
    for (index_t d = Dims - 1; d >= 0; --d) {
        start.first += pitch * static_cast<uint32_t>(c.first_pixel[d]);
        start.steps[d + 1] = pitch * static_cast<uint32_t>(p.stride[d]);
        pitch *= static_cast<uint32_t>(p.input[d]);
    }
    start.steps[0] = pitch;
    return start;
}

} // namespace ck_kernels
