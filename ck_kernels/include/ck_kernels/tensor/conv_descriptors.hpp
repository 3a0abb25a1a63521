// The matrices of implicit GEMM, for one group of a convolution. None of them is ever stored.
#pragma once

#include "ck_kernels/tensor/conv_problem.hpp"
#include "ck_kernels/tensor/matrix_descriptor.hpp"
#include "ck_kernels/tensor/transforms.hpp"

namespace ck_kernels {

// A row's or a column's share of an element's position in an image, and of its offset.
template <index_t Dims, typename Offset>
struct ImagePart {
    index_t position[Dims];
    Offset offset;

    // Puts it so far before the image that no other part brings it back.
    CK_KERNELS_DEVICE void exclude_unless(bool exists) {
        position[0] = exists ? position[0] : -max_image_length - 1;
    }
};

template <index_t Dims>
CK_KERNELS_DEVICE Coordinate<Dims> output_lengths(const ConvProblem<Dims>& problem) {
    Coordinate<Dims> lengths;
    CK_KERNELS_UNROLL
    for (index_t d = 0; d < Dims; ++d) lengths.at[d] = problem.output_length(d);
    return wave_read_first_lane(lengths);
}

template <index_t Dims>
CK_KERNELS_DEVICE index_t count_pixels(index_t images, const Coordinate<Dims>& lengths) {
    CK_KERNELS_UNROLL
    for (index_t d = 0; d < Dims; ++d) images *= lengths.at[d];
    return images;
}

// The input, with a row for each output pixel and a column for each filter tap and input channel.
template <index_t Dims, typename Offset>
struct InputWindows {
    using Row = ImagePart<Dims, Offset>;
    using Column = Row;

    ConvProblem<Dims> problem;
    index_t rows;
    index_t columns;
    Unflatten<Dims + 1> pixel;
    Unflatten<Dims + 1> tap;

    static CK_KERNELS_DEVICE InputWindows of(const ConvProblem<Dims>& p) {
        const Coordinate<Dims> output = output_lengths(p);
        return {p, count_pixels(p.batch, output), p.taps() * p.input_channels, unflatten_pixel(output),
                unflatten_tap(p.filter, p.input_channels)};
    }

    CK_KERNELS_DEVICE Row row(index_t i) const {
        const auto split = pixel(i < rows ? i : 0);
        Row part;
        CK_KERNELS_UNROLL
        for (index_t d = 0; d < Dims; ++d)
            part.position[d] = split.at[d + 1] * problem.stride[d] - problem.pad_before[d];
        part.offset = offset_of(split.at[0], part.position);
        part.exclude_unless(i < rows);
        return part;
    }

    CK_KERNELS_DEVICE Column column(index_t j) const {
        const auto split = tap(j < columns ? j : 0);
        Column part;
        CK_KERNELS_UNROLL
        for (index_t d = 0; d < Dims; ++d) part.position[d] = split.at[d] * problem.dilation[d];
        part.offset = offset_of(0, part.position) + static_cast<uint32_t>(split.at[Dims]);
        part.exclude_unless(j < columns);
        return part;
    }

    CK_KERNELS_DEVICE Location<Offset> locate(const Row& row, const Column& column) const {
        bool exists = true;
        CK_KERNELS_UNROLL
        for (index_t d = 0; d < Dims; ++d) {
            exists &= static_cast<uint32_t>(row.position[d] + column.position[d]) <
                      static_cast<uint32_t>(problem.input[d]);
        }
        return {row.offset + column.offset, exists};
    }

    CK_KERNELS_DEVICE bool allows_vectors() const { return problem.input_channels % vector_width == 0; }

private:
    CK_KERNELS_DEVICE Offset offset_of(index_t image, const index_t (&position)[Dims]) const {
        auto offset = static_cast<Offset>(image);
        CK_KERNELS_UNROLL
        for (index_t d = 0; d < Dims; ++d) {
            offset = offset * static_cast<uint32_t>(problem.input[d]) + static_cast<Offset>(position[d]);
        }
        return offset * static_cast<uint32_t>(problem.groups * problem.input_channels);
    }
};

// The output, with a row for each input pixel and a column for each filter tap and output channel: the
// output element, if any, to which that pixel contributed through that tap.
template <index_t Dims, typename Offset>
struct OutputWindows {
    // The offset of a row is its image, and that of a column its channel.
    using Row = ImagePart<Dims, uint32_t>;
    using Column = Row;

    ConvProblem<Dims> problem;
    index_t rows;
    index_t columns;
    Coordinate<Dims> output;
    Unflatten<Dims + 1> pixel;
    Unflatten<Dims + 1> tap;
    Divisor stride[Dims];

    static CK_KERNELS_DEVICE OutputWindows of(const ConvProblem<Dims>& p) {
        Coordinate<Dims> input;
        CK_KERNELS_UNROLL
        for (index_t d = 0; d < Dims; ++d) input.at[d] = p.input[d];
        OutputWindows windows{p,
                              count_pixels(p.batch, input),
                              p.taps() * p.output_channels,
                              output_lengths(p),
                              unflatten_pixel(input),
                              unflatten_tap(p.filter, p.output_channels),
                              {}};
        CK_KERNELS_UNROLL
        for (index_t d = 0; d < Dims; ++d) windows.stride[d] = Divisor::of(p.stride[d]);
        return windows;
    }

    CK_KERNELS_DEVICE Row row(index_t i) const {
        const auto split = pixel(i);
        Row part;
        CK_KERNELS_UNROLL
        for (index_t d = 0; d < Dims; ++d) part.position[d] = split.at[d + 1] + problem.pad_before[d];
        part.offset = split.at[0];
        part.exclude_unless(i < rows);
        return part;
    }

    CK_KERNELS_DEVICE Column column(index_t j) const {
        const auto split = tap(j < columns ? j : 0);
        Column part;
        CK_KERNELS_UNROLL
        for (index_t d = 0; d < Dims; ++d) part.position[d] = -split.at[d] * problem.dilation[d];
        part.offset = split.at[Dims];
        part.exclude_unless(j < columns);
        return part;
    }

    CK_KERNELS_DEVICE Location<Offset> locate(const Row& row, const Column& column) const {
        bool exists = true;
        uint32_t index = row.offset; // Of the output pixel, and there are fewer than 2^31.
        CK_KERNELS_UNROLL
        for (index_t d = 0; d < Dims; ++d) {
            const index_t reach = row.position[d] + column.position[d];
            const index_t at = stride[d].divide(reach < 0 ? 0 : reach);
            exists &= (at * stride[d].value == reach) & (at < output.at[d]);
            index = index * output.at[d] + at;
        }
        const auto channels = static_cast<uint32_t>(problem.groups * problem.output_channels);
        return {Offset{index} * channels + column.offset, exists};
    }

    CK_KERNELS_DEVICE bool allows_vectors() const { return problem.output_channels % vector_width == 0; }
};

// The weights, with a row for each filter tap and output channel, and a column for each input channel.
template <typename Offset>
struct WeightsByTap {
    using Row = Location<Offset>;
    using Column = Location<Offset>;

    index_t taps;
    index_t channels;
    Unflatten<2> tap;

    template <index_t Dims>
    static CK_KERNELS_DEVICE WeightsByTap of(const ConvProblem<Dims>& p) {
        return {p.taps(), p.input_channels, {{Divisor::of(p.output_channels)}}};
    }

    CK_KERNELS_DEVICE Row row(index_t i) const {
        const auto split = tap(i);
        const Offset filter = static_cast<uint32_t>(split.at[1]);
        return {filter * static_cast<uint32_t>(taps * channels) +
                    static_cast<uint32_t>(split.at[0]) * channels,
                split.at[0] < taps};
    }

    CK_KERNELS_DEVICE Column column(index_t j) const { return {static_cast<uint32_t>(j), j < channels}; }

    CK_KERNELS_DEVICE Location<Offset> locate(const Row& row, const Column& column) const {
        return {row.offset + column.offset, row.exists && column.exists};
    }

    CK_KERNELS_DEVICE bool allows_vectors() const { return channels % vector_width == 0; }
};

} // namespace ck_kernels
