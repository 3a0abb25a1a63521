// Moves the slices of one operand from global memory to LDS.
#pragma once

#include "ck_kernels/core/memory.hpp"

namespace ck_kernels {

// A or B of a GEMM. The descriptor's columns are either k, or x: A's rows, or B's columns.
template <typename T, typename Descriptor, bool ColumnsAreK>
struct Operand {
    static constexpr bool columns_are_k = ColumnsAreK;

    const T* data;
    Descriptor descriptor;

    CK_KERNELS_DEVICE bool allows_vectors() const {
        return descriptor.allows_vectors() && reinterpret_cast<uintptr_t>(data) % sizeof(Vector<T>) == 0;
    }
};

// A slice is `Width` values of x from `first_x` on, by Tile::k values of k. What does not exist is staged as
// zero, so any size works. Neighbouring threads follow the columns, so that their loads coalesce.
template <typename Tile, index_t Width, typename Source>
class Stager;

template <typename Tile, index_t Width, typename T, typename Descriptor, bool ColumnsAreK>
class Stager<Tile, Width, Operand<T, Descriptor, ColumnsAreK>> {
    using Source = Operand<T, Descriptor, ColumnsAreK>;
    using Slice = typename Tile::template Slice<T, Width>;

protected:
    static constexpr uint32_t columns = ColumnsAreK ? Tile::k : Width;
    static constexpr uint32_t vectors_in_row = columns / vector_width;
    static constexpr index_t rows_in_pass = Tile::threads / vectors_in_row;
    static constexpr index_t passes = Width * Tile::k / vector_width / Tile::threads;

    static_assert(Tile::threads % vectors_in_row == 0 &&
                      passes * Tile::threads * vector_width == Width * Tile::k,
                  "every thread must load the same number of vectors");

public:
    static constexpr index_t registers = passes * sizeof(Vector<T>) / 4;

    // A thread's x is the same at every step, so it is worked out once.
    CK_KERNELS_DEVICE Stager(const Source& source, index_t first_x) : source_(source) {
        if constexpr (ColumnsAreK) {
            CK_KERNELS_UNROLL
            for (index_t pass = 0; pass < passes; ++pass)
                rows_[pass] = source.descriptor.row(first_x + row(pass));
        } else {
            column_ = source.descriptor.column(first_x + column());
        }
    }

    // Starts the loads of a step, into registers. The source must allow vectors.
    CK_KERNELS_DEVICE void fetch(index_t step) {
        const Descriptor& descriptor = source_.descriptor;
        if constexpr (ColumnsAreK) column_ = descriptor.column(step * Tile::k + column());
        CK_KERNELS_UNROLL
        for (index_t pass = 0; pass < passes; ++pass) {
            if constexpr (!ColumnsAreK) rows_[pass] = descriptor.row(step * Tile::k + row(pass));
            const auto at = descriptor.locate(rows_[pass], column_);
            fetched_[pass] = at.exists ? load_vector(source_.data + at.offset) : Vector<T>{};
        }
    }

    CK_KERNELS_DEVICE void commit(Slice& slice) const {
        CK_KERNELS_UNROLL
        for (index_t pass = 0; pass < passes; ++pass) {
            if constexpr (ColumnsAreK)
                slice.put_along_k(row(pass), column(), fetched_[pass]);
            else
                slice.put_along_x(column(), row(pass), fetched_[pass]);
        }
    }

    // For any source: an element at a time, and with nothing kept between steps.
    static CK_KERNELS_DEVICE void copy_elements(const Source& source, index_t first_x, index_t step,
                                                Slice& slice) {
        const Descriptor& descriptor = source.descriptor;
        const index_t first_k = step * Tile::k;
        const uint32_t j = static_cast<uint32_t>(thread_id()) % columns;
        const auto own_column = descriptor.column((ColumnsAreK ? first_k : first_x) + j);
        static_assert(Tile::threads % columns == 0);
        CK_KERNELS_UNROLL_BY_4
        for (index_t pass = 0; pass < passes * vector_width; ++pass) {
            const uint32_t i = pass * (Tile::threads / columns) + thread_id() / columns;
            const auto at =
                descriptor.locate(descriptor.row((ColumnsAreK ? first_x : first_k) + i), own_column);
            slice.put(ColumnsAreK ? i : j, ColumnsAreK ? j : i, at.exists ? source.data[at.offset] : T{});
        }
    }

protected:
    static CK_KERNELS_DEVICE index_t row(index_t pass) {
        return pass * rows_in_pass + thread_id() / vectors_in_row;
    }
    static CK_KERNELS_DEVICE index_t column() { return thread_id() % vectors_in_row * vector_width; }

    const Source& source_;
    typename Descriptor::Row rows_[passes];
    typename Descriptor::Column column_;
    Vector<T> fetched_[passes];
};

} // namespace ck_kernels
