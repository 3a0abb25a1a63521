// Reads and writes of a tensor's elements, in a kernel.
#pragma once

#include <type_traits>

#include "ck_kernels/core/portability.hpp"

namespace ck_kernels {

// As to_float and from_float, with the GPU's own instructions for half_t.
template <typename T>
CK_KERNELS_DEVICE float as_float(T value) {
    if constexpr (std::is_same_v<T, half_t>)
        return widen(value);
    else
        return to_float(value);
}

template <typename T>
CK_KERNELS_DEVICE T round_to(float value) {
    if constexpr (std::is_same_v<T, half_t>)
        return narrow(value);
    else
        return from_float<T>(value);
}

// The address must be aligned for Vector<T>.
template <typename T>
CK_KERNELS_DEVICE Vector<T> load_vector(const T* address) {
    return *reinterpret_cast<const Vector<T>*>(address);
}

template <typename T>
CK_KERNELS_DEVICE void store_vector(T* address, const Vector<T>& vector) {
    *reinterpret_cast<Vector<T>*>(address) = vector;
}

} // namespace ck_kernels
