// A tensor as a matrix for ck_kernels' GEMM core, with a group of modes for each side.
#pragma once

#include "arrangement.hpp"
#include "ck_kernels/tensor/matrix_descriptor.hpp"
#include "ck_kernels/tensor/transforms.hpp"

namespace ck_tensor::contraction {

using ck_kernels::index_t;
using Location = ck_kernels::Location<uint64_t>;

// From an index into a group of modes to its offset in one tensor. The index is first taken to be all in the
// fastest mode. Then each time that a mode has wrapped around adds a correction, modulo 2^64.
struct IndexMap {
    struct Wrap {
        ck_kernels::Divisor length;
        uint64_t correction;
    };

    index_t length;
    index_t wrap_count;
    uint64_t stride;
    Wrap wraps[max_arranged_modes - 1];

    static IndexMap of(const Modes& modes, Tensor tensor) {
        IndexMap map{static_cast<index_t>(count(modes)), 0, 0, {}};
        const auto stride = [&](size_t i) { return static_cast<uint64_t>(modes[i].strides[tensor]); };
        if (!modes.empty()) map.stride = stride(0);
        for (size_t i = 1; i < modes.size(); ++i) {
            const auto length = static_cast<index_t>(modes[i - 1].length);
            const uint64_t correction = stride(i) - length * stride(i - 1);
            map.wraps[i - 1] = {ck_kernels::Divisor::make(length), correction};
            if (correction != 0) map.wrap_count = static_cast<index_t>(i);
        }
        return map;
    }

    CK_KERNELS_DEVICE uint64_t offset(index_t index) const {
        uint64_t sum = static_cast<uint32_t>(index) * stride;
        CK_KERNELS_NO_UNROLL
        for (index_t i = 0; i < wrap_count; ++i) {
            index = wraps[i].length.divide(index);
            sum += static_cast<uint32_t>(index) * wraps[i].correction;
        }
        return sum;
    }
};

// The side along k, whose offsets are worked out at each step.
struct MappedSide {
    const IndexMap& map;

    CK_KERNELS_DEVICE Location operator()(index_t i) const { return {map.offset(i), i < map.length}; }
};

// A tile's share of m or of n, whose offsets the workgroup has put in LDS.
struct TabledSide {
    const uint64_t* offsets;
    index_t length;

    CK_KERNELS_DEVICE Location operator()(index_t i) const { return {offsets[i], i < length}; }
};

template <typename Rows, typename Columns>
struct ModeDescriptor {
    using Row = Location;
    using Column = Location;

    Rows row;
    Columns column;
    bool vectors;

    CK_KERNELS_DEVICE Location locate(const Row& i, const Column& j) const {
        return {i.offset + j.offset, i.exists && j.exists};
    }

    CK_KERNELS_DEVICE bool allows_vectors() const { return vectors; }
};

} // namespace ck_tensor::contraction
