// The types in which sums are kept: float, double, and a complex number of either.
#pragma once

#include <type_traits>

#include "ck_kernels/core/memory.hpp"

namespace ck_kernels {

// Laid out as C's and C++'s complex types, and aligned as they are.
template <typename Real>
struct Complex {
    Real real;
    Real imaginary;
};

template <typename T>
using sum_t = std::conditional_t<std::is_same_v<T, half_t> || std::is_same_v<T, bf16_t>, float, T>;

template <typename T>
CK_KERNELS_DEVICE sum_t<T> to_sum(T element) {
    if constexpr (std::is_same_v<T, sum_t<T>>)
        return element;
    else
        return as_float(element);
}

template <typename T>
CK_KERNELS_DEVICE T from_sum(sum_t<T> sum) {
    if constexpr (std::is_same_v<T, sum_t<T>>)
        return sum;
    else
        return round_to<T>(sum);
}

// a * b + c.
CK_KERNELS_DEVICE float multiply_add(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
CK_KERNELS_DEVICE double multiply_add(double a, double b, double c) { return __builtin_fma(a, b, c); }

template <typename Real>
CK_KERNELS_DEVICE Complex<Real> multiply_add(Complex<Real> a, Complex<Real> b, Complex<Real> c) {
    return {multiply_add(-a.imaginary, b.imaginary, multiply_add(a.real, b.real, c.real)),
            multiply_add(a.imaginary, b.real, multiply_add(a.real, b.imaginary, c.imaginary))};
}

} // namespace ck_kernels
