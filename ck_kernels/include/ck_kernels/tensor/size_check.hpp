// The limits on a problem's size, shared by every operation.
#pragma once

#include <type_traits>

#include "ck_kernels/core/status.hpp"
#include "ck_kernels/core/types.hpp"

namespace ck_kernels {

// An offset in elements. Unsigned, since the parts of one may wrap around: padding lies before a tensor's
// start.
template <bool LargeTensors>
using offset_t = std::conditional_t<LargeTensors, uint64_t, uint32_t>;

// The longest side of a GEMM. A coordinate stays within index_t even in the last tile's overhang.
inline constexpr long_index_t max_gemm_length = INT32_MAX - 1023;

// For values that are not negative. It stops at 2^62, which no limit here allows, rather than overflow.
constexpr long_index_t capped_product(long_index_t a, long_index_t b) {
    constexpr long_index_t cap = long_index_t{1} << 62;
    return b != 0 && a > cap / b ? cap : a * b;
}

// The one check behind all 32-bit indexing. `span` counts the elements from the first to the last.
template <typename T, bool LargeTensors>
constexpr Status check_tensor_size(long_index_t span) {
    const long_index_t bytes = capped_product(span, sizeof(T));
    if (bytes > long_index_t{1} << 56) return Status::failure("a tensor is larger than any address space");
    if (!LargeTensors && bytes > long_index_t{1} << 31) {
        return Status::failure("a tensor spans more than 2 GiB, which needs a large-tensor instance");
    }
    return Status::success();
}

// HIP counts the threads of a grid in 32 bits.
constexpr Status check_grid_size(long_index_t workgroups, index_t threads) {
    return workgroups <= UINT32_MAX / threads
               ? Status::success()
               : Status::failure("the problem has too many tiles for one launch");
}

} // namespace ck_kernels
