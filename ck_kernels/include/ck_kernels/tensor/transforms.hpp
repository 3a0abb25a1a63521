// Maps between kinds of coordinates, from which descriptors are built.
#pragma once

#include "ck_kernels/core/wave.hpp"

namespace ck_kernels {

// Division by a number that is fixed for a kernel, as a multiplication and a shift: GPUs have no integer
// divider. The method is Granlund and Montgomery's. It is exact for dividends from 0 to 2^31 - 1.
struct Divisor {
    index_t value;
    uint32_t multiplier;
    uint32_t shift;

    static CK_KERNELS_HOST_DEVICE Divisor make(index_t value) {
        const auto divisor = static_cast<uint32_t>(value);
        uint32_t shift = 0;
        CK_KERNELS_NO_UNROLL
        while (1u << shift < divisor) ++shift;
        const uint64_t excess = uint64_t{(1u << shift) - divisor} << 32;
        return {value, static_cast<uint32_t>(excess / divisor) + 1, shift};
    }

    // Vector units do that division, and every lane would otherwise keep its own copy of the result.
    static CK_KERNELS_DEVICE Divisor of(index_t value) { return wave_read_first_lane(make(value)); }

    CK_KERNELS_DEVICE index_t divide(index_t dividend) const {
        const auto n = static_cast<uint32_t>(dividend);
        return static_cast<index_t>((static_cast<uint32_t>(uint64_t{n} * multiplier >> 32) + n) >> shift);
    }
};

template <index_t Rank>
struct Coordinate {
    index_t at[Rank];
};

// Splits one index into `Rank` coordinates, the last of which varies fastest. The first takes what is left,
// so its length is not needed.
template <index_t Rank>
struct Unflatten {
    Divisor lengths[Rank - 1];

    CK_KERNELS_DEVICE Coordinate<Rank> operator()(index_t index) const {
        Coordinate<Rank> coordinate;
        CK_KERNELS_UNROLL
        for (index_t d = Rank - 1; d > 0; --d) {
            const index_t rest = lengths[d - 1].divide(index);
            coordinate.at[d] = index - rest * lengths[d - 1].value;
            index = rest;
        }
        coordinate.at[0] = index;
        return coordinate;
    }
};

// A pixel's index as (image, [z,] y, x).
template <index_t Dims>
CK_KERNELS_DEVICE Unflatten<Dims + 1> unflatten_pixel(const Coordinate<Dims>& lengths) {
    Unflatten<Dims + 1> pixel;
    CK_KERNELS_UNROLL
    for (index_t d = 0; d < Dims; ++d) pixel.lengths[d] = Divisor::of(lengths.at[d]);
    return pixel;
}

// An index into one filter as ([z,] y, x, channel).
template <index_t Dims>
CK_KERNELS_DEVICE Unflatten<Dims + 1> unflatten_tap(const index_t (&filter)[Dims], index_t channels) {
    Unflatten<Dims + 1> tap;
    CK_KERNELS_UNROLL
    for (index_t d = 1; d < Dims; ++d) tap.lengths[d - 1] = Divisor::of(filter[d]);
    tap.lengths[Dims - 1] = Divisor::of(channels);
    return tap;
}

} // namespace ck_kernels
