// Types and arithmetic shared by host and device code. Needs no HIP compiler.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "ck_kernels/config.h"

#if defined(__HIP__)
#define CK_KERNELS_HOST_DEVICE __attribute__((host, device))
#elif defined(__CUDACC__)
#define CK_KERNELS_HOST_DEVICE __host__ __device__
#else
#define CK_KERNELS_HOST_DEVICE
#endif

// What hipStream_t and cudaStream_t point to. Naming them here spares callers the runtime's headers.
struct ihipStream_t;
struct CUstream_st;

namespace ck_kernels {

using index_t = int32_t;
using long_index_t = int64_t;

#if CK_KERNELS_NVIDIA
using Stream = CUstream_st*;
#else
using Stream = ihipStream_t*;
#endif

// Laid out as IEEE binary16 and as bfloat16. Arithmetic on them is done in float.
struct half_t {
    uint16_t bits;
};

struct bf16_t {
    uint16_t bits;
};

// What one load or store moves.
inline constexpr index_t vector_width = 4;

template <typename T>
struct alignas(sizeof(T) * vector_width) Vector {
    T values[vector_width];
};

// For positive operands. Written so that it cannot overflow.
CK_KERNELS_HOST_DEVICE constexpr index_t ceil_div(index_t value, index_t divisor) {
    return (value - 1) / divisor + 1;
}

template <typename To, typename From>
CK_KERNELS_HOST_DEVICE inline To bit_cast(const From& from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}

} // namespace ck_kernels
