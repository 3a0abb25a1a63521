// A descriptor shows a tensor as a matrix whose columns are its contiguous dimension. Every one has:
//
//   row(i), column(j)     what follows from one coordinate alone, so that a loop can keep the other's
//   locate(row, column)   the element's offset, and whether it exists. One that does not reads as zero.
//   allows_vectors()      whether each aligned run of `vector_width` columns is adjacent, and whole or absent
#pragma once

#include "ck_kernels/core/types.hpp"

namespace ck_kernels {

template <typename Offset>
struct Location {
    Offset offset;
    bool exists;
};

template <typename Offset>
struct MatrixDescriptor {
    using Row = Location<Offset>;
    using Column = Location<Offset>;

    index_t rows;
    index_t columns;
    Offset stride;

    CK_KERNELS_HOST_DEVICE constexpr Row row(index_t i) const {
        return {static_cast<uint32_t>(i) * stride, i < rows};
    }
    CK_KERNELS_HOST_DEVICE constexpr Column column(index_t j) const {
        return {static_cast<uint32_t>(j), j < columns};
    }

    CK_KERNELS_HOST_DEVICE constexpr Location<Offset> locate(const Row& row, const Column& column) const {
        return {row.offset + column.offset, row.exists && column.exists};
    }

    CK_KERNELS_HOST_DEVICE constexpr bool allows_vectors() const {
        return columns % vector_width == 0 && stride % vector_width == 0;
    }
};

} // namespace ck_kernels
