// Operands of any type and any strides, whose values pass through a function as they are loaded.
#pragma once

#include "ck_kernels/core/arithmetic.hpp"
#include "ck_kernels/grid/staging.hpp"

namespace ck_kernels {

// `transform(values)` changes an array of sum_t<T> in place. Transform::keeps_zero says whether it always
// maps zero to zero. Where the descriptor allows no vectors, each is gathered from its four elements.
template <typename T, typename Descriptor, bool ColumnsAreK, typename Transform>
struct GatheredOperand : Operand<T, Descriptor, ColumnsAreK> {
    Transform transform;

    CK_KERNELS_DEVICE Vector<sum_t<T>> transformed(const Vector<T>& loaded) const {
        Vector<sum_t<T>> vector;
        CK_KERNELS_UNROLL
        for (index_t e = 0; e < vector_width; ++e) vector.values[e] = to_sum(loaded.values[e]);
        transform(vector.values);
        return vector;
    }
};

template <typename Tile, index_t Width, typename T, typename Descriptor, bool ColumnsAreK, typename Transform>
class Stager<Tile, Width, GatheredOperand<T, Descriptor, ColumnsAreK, Transform>>
    : Stager<Tile, Width, Operand<T, Descriptor, ColumnsAreK>> {
    using Source = GatheredOperand<T, Descriptor, ColumnsAreK, Transform>;
    using Plain = Stager<Tile, Width, Operand<T, Descriptor, ColumnsAreK>>;
    using Plain::column, Plain::column_, Plain::fetched_, Plain::passes, Plain::row, Plain::rows_;

public:
    using Plain::registers;

    CK_KERNELS_DEVICE Stager(const Source& source, index_t first_x)
        : Plain(source, first_x), source_(source), first_x_(first_x), vectors_(source.allows_vectors()) {}

    CK_KERNELS_DEVICE void fetch(index_t step) {
        first_k_ = step * Tile::k;
        if (vectors_) return Plain::fetch(step);
        const Descriptor& descriptor = source_.descriptor;
        if constexpr (!ColumnsAreK) {
            CK_KERNELS_UNROLL
            for (index_t pass = 0; pass < passes; ++pass) rows_[pass] = descriptor.row(first_k_ + row(pass));
        }
        CK_KERNELS_UNROLL
        for (index_t e = 0; e < vector_width; ++e) {
            const auto own_column = descriptor.column((ColumnsAreK ? first_k_ : first_x_) + column() + e);
            CK_KERNELS_UNROLL
            for (index_t pass = 0; pass < passes; ++pass) {
                const auto at = descriptor.locate(rows_[pass], own_column);
                fetched_[pass].values[e] = at.exists ? source_.data[at.offset] : T{};
            }
        }
    }

    CK_KERNELS_DEVICE void commit(typename Tile::template Slice<sum_t<T>, Width>& slice) const {
        CK_KERNELS_UNROLL
        for (index_t pass = 0; pass < passes; ++pass) {
            Vector<sum_t<T>> vector = source_.transformed(fetched_[pass]);
            if constexpr (!Transform::keeps_zero) {
                CK_KERNELS_UNROLL
                for (index_t e = 0; e < vector_width; ++e) {
                    if (!exists(pass, e)) vector.values[e] = {};
                }
            }
            if constexpr (ColumnsAreK)
                slice.put_along_k(row(pass), column(), vector);
            else
                slice.put_along_x(column(), row(pass), vector);
        }
    }

private:
    CK_KERNELS_DEVICE bool exists(index_t pass, index_t e) const {
        const Descriptor& descriptor = source_.descriptor;
        return descriptor
            .locate(rows_[pass], descriptor.column((ColumnsAreK ? first_k_ : first_x_) + column() + e))
            .exists;
    }

    const Source& source_;
    index_t first_x_;
    index_t first_k_ = 0;
    bool vectors_;
};

} // namespace ck_kernels
