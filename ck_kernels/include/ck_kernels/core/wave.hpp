// What the lanes of a wave do together. Every lane of the wave must make the call.
#pragma once

#include "ck_kernels/core/portability.hpp"

namespace ck_kernels {

// The first lane's value, for all lanes. On AMD GPUs it lands in scalar registers, which frees vector ones.
template <typename T>
CK_KERNELS_DEVICE T wave_read_first_lane(const T& value) {
    static_assert(__is_trivially_copyable(T), "the value is moved as 32-bit words");
    uint32_t words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof(T));
    CK_KERNELS_UNROLL
    for (uint32_t& word : words) word = read_first_lane(word);
    T first =
        static_cast<T&&>(const_cast<T&>(value)); // T need have no default constructor. This only copies.
    __builtin_memcpy(static_cast<void*>(&first), words, sizeof(T));
    return first;
}

// How many values of k a lane gives to one matrix instruction.
template <typename T>
inline constexpr index_t mfma_depth = sizeof(T) == 4 ? 1 : 4;
#if defined(__gfx908__) || defined(CK_KERNELS_EMULATE_GFX908)
template <>
inline constexpr index_t mfma_depth<bf16_t> = 2;
#endif

// D += A * B for 16 x 16 matrices, on a wave of 64. With i = lane % 16 and q = 4 * (lane / 16), a lane holds
// A[i][q..q+3], B[q..q+3][i] and D[q..q+3][i]. That is AMD's layout for the 16x16x16 instructions. Shallower
// ones take a part of each lane's values at a time, which only reorders the sum over k.
template <typename T>
CK_KERNELS_DEVICE void wave_multiply_add(const Vector<T>& a, const Vector<T>& b, Vector<float>& d) {
    CK_KERNELS_UNROLL
    for (index_t k = 0; k < vector_width; k += mfma_depth<T>) {
        mfma_16x16<mfma_depth<T>>(a.values + k, b.values + k, d);
    }
}

} // namespace ck_kernels
