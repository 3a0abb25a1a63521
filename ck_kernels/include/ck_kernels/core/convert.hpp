// Conversions between float and the 16-bit types, rounding to nearest even. They need no compiler support.
#pragma once

#include "ck_kernels/core/types.hpp"

namespace ck_kernels {

CK_KERNELS_HOST_DEVICE inline float to_float(float value) { return value; }

CK_KERNELS_HOST_DEVICE inline float to_float(bf16_t value) {
    return bit_cast<float>(uint32_t{value.bits} << 16);
}

CK_KERNELS_HOST_DEVICE inline float to_float(half_t value) {
    const uint32_t magnitude = value.bits & 0x7fffu;
    uint32_t bits = (magnitude << 13) + 0x38000000u; // The exponent's bias goes from 15 to 127.
    if (magnitude >= 0x7c00u) bits |= 0x7f800000u;
    if (magnitude < 0x400u) bits = bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24f);
    return bit_cast<float>(bits | (value.bits & 0x8000u) << 16);
}

template <typename T>
CK_KERNELS_HOST_DEVICE inline T from_float(float value);

template <>
CK_KERNELS_HOST_DEVICE inline float from_float<float>(float value) {
    return value;
}

template <>
CK_KERNELS_HOST_DEVICE inline bf16_t from_float<bf16_t>(float value) {
    const uint32_t bits = bit_cast<uint32_t>(value);
    const uint32_t rounded = bits + 0x7fffu + (bits >> 16 & 1);
    return {static_cast<uint16_t>(value != value ? 0x7fc0u : rounded >> 16)};
}

template <>
CK_KERNELS_HOST_DEVICE inline half_t from_float<half_t>(float value) {
    const uint32_t bits = bit_cast<uint32_t>(value);
    const uint32_t magnitude = bits & 0x7fffffffu;
    uint32_t half = (magnitude - 0x38000000u + 0xfffu + (magnitude >> 13 & 1)) >> 13;
    if (magnitude >= 0x47800000u) half = magnitude > 0x7f800000u ? 0x7e00u : 0x7c00u;
    // Beside 0.5, a float's last place is a subnormal half's, so the addition does the rounding.
    if (magnitude < 0x38800000u) half = bit_cast<uint32_t>(bit_cast<float>(magnitude) + 0.5f) - 0x3f000000u;
    return {static_cast<uint16_t>(half | (bits >> 16 & 0x8000u))};
}

} // namespace ck_kernels
