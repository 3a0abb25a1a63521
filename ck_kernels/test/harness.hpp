// Assertions, and memory for the emulator. A failed assertion ends the program.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ck_kernels/core/enums.hpp"
#include "ck_kernels/core/status.hpp"
#include "emulator.hpp"

namespace ck_kernels::test {

inline constexpr Layout Row = Layout::RowMajor;
inline constexpr Layout Column = Layout::ColumnMajor;

inline void require(bool condition, const char* claim) {
    if (condition) return;
    fprintf(stderr, "not true: %s\n", claim);
    exit(1);
}

inline void require_ok(Status status) { require(status.ok(), status.reason()); }

inline void require_rejected(Status status, const char* part_of_reason) {
    if (!status.ok() && strstr(status.reason(), part_of_reason)) return;
    fprintf(stderr, "expected a rejection for '%s', and got '%s'\n", part_of_reason, status.reason());
    exit(1);
}

// Zeros, of which only those that are written take memory. They last until the program ends.
inline float* zeros(long_index_t count) {
    void* memory = emulator::allocate(sizeof(float) * count);
    require(memory, "there is address space for the tensor");
    return static_cast<float*>(memory);
}

} // namespace ck_kernels::test
