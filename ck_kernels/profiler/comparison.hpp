// How a result is judged against the reference.
#pragma once

#include "reference.hpp"

namespace ck_kernels::profiler {

enum class Data {
    Uniform,  // Between -1 and 1.
    Integers, // From -2 to 2. Sums of them are exact in any order, so the result must be too.
};

struct Tolerance {
    float absolute;
    float relative;

    // Rounding to the result's type, and a float's rounding at each of the additions.
    static Tolerance of(const Workload& workload, Data data) {
        if (data == Data::Integers) return {0, 0};
        const DataType type = workload.c.type;
        return {0x1p-22f * static_cast<float>(workload.terms), type == DataType::F32   ? 0x1p-23f
                                                               : type == DataType::F16 ? 0x1p-10f
                                                                                       : 0x1p-7f};
    }
};

struct Comparison {
    long_index_t errors = 0;
    float largest_error = 0;
    bool any_nonzero = false;
    bool any_nonzero_expected = false;

    CK_KERNELS_HOST_DEVICE void add(const Tensor& result, long_index_t index, float expected,
                                    Tolerance tolerance) {
        if (result.type == DataType::F16) expected = to_float(from_float<half_t>(expected));
        if (result.type == DataType::BF16) expected = to_float(from_float<bf16_t>(expected));
        const float value = result.get(index);
        any_nonzero |= value < 0 || value > 0;
        any_nonzero_expected |= expected < 0 || expected > 0;
        if (value == expected || (value != value && expected != expected)) return;
        const float error = __builtin_fabsf(value - expected);
        const bool finite = error < __builtin_huge_valf(); // Not where only one of the two is a number.
        errors += !finite || error > tolerance.absolute + tolerance.relative * __builtin_fabsf(expected);
        if (!(error <= largest_error)) largest_error = finite ? error : __builtin_huge_valf();
    }

    void add(const Comparison& part) {
        errors += part.errors;
        largest_error = part.largest_error > largest_error ? part.largest_error : largest_error;
        any_nonzero |= part.any_nonzero;
        any_nonzero_expected |= part.any_nonzero_expected;
    }

    bool all_zero() const { return any_nonzero_expected && !any_nonzero; }
    bool passed() const { return errors == 0 && !all_zero(); }
};

} // namespace ck_kernels::profiler
