// The device side of a contraction: descriptors and an epilogue around ck_kernels' GEMM core.
#pragma once

#include "../operators.hpp"
#include "ck_kernels/grid/gridwise_gemm.hpp"
#include "descriptors.hpp"

namespace ck_tensor::contraction {

using ck_kernels::Complex, ck_kernels::sum_t, ck_kernels::Vector, ck_kernels::vector_width;

// Any operator on real numbers. It is so much code that only one kernel of each type has it.
struct AnyOperator {
    static constexpr bool keeps_zero = false;
    template <typename Value>
    static bool covers(Unary) {
        return true;
    }

    Unary op;

    template <typename Real>
    CK_KERNELS_DEVICE void operator()(Real (&values)[vector_width]) const {
        apply_to_all(op, values);
    }
};

// The operators that cost next to nothing: all those on complex numbers, and none on real ones.
struct SignOperator {
    static constexpr bool keeps_zero = true;
    template <typename Value>
    static bool covers(Unary op) {
        return op == Unary::Identity || op == Unary::Conjugate ||
               (op == Unary::Negate && !std::is_floating_point_v<Value>);
    }

    Unary op;

    template <typename Real>
    CK_KERNELS_DEVICE void operator()(Real (&)[vector_width]) const {}

    template <typename Real>
    CK_KERNELS_DEVICE void operator()(Complex<Real> (&values)[vector_width]) const {
        CK_KERNELS_UNROLL
        for (Complex<Real>& value : values) {
            value.real = op == Unary::Negate ? -value.real : value.real;
            value.imaginary = op != Unary::Identity ? -value.imaginary : value.imaginary;
        }
    }
};

// Arrays of four are indexed by Tensor.
template <typename T>
struct Work {
    const T* inputs[3];
    T* output;
    sum_t<T> alpha, beta;
    Unary operators[3];
    bool reads_c;
    bool vectors[4];
    IndexMap batch[4];
    IndexMap m[3]; // In A, C and D.
    IndexMap n[3]; // In B, C and D.
    IndexMap k[2]; // In A and B.
};

// One workgroup for each tile of each batch.
template <typename T, typename Tile, bool AAlongK, bool BAlongK, typename Transform>
class Gridwise {
    using Core = ck_kernels::GridwiseGemm<Tile>;
    using Value = sum_t<T>;
    using Matrix = ModeDescriptor<TabledSide, TabledSide>;

public:
    using Argument = Work<T>;
    static constexpr index_t threads = Tile::threads, resident = Tile::resident;

    static CK_KERNELS_DEVICE void run(const Work<T>& work) {
        const index_t m = work.m[0].length, n = work.n[0].length;
        const auto tiles = static_cast<index_t>(Core::tile_count(m, n));
        const index_t batch = ck_kernels::wave_read_first_lane(ck_kernels::workgroup_id() / tiles);
        const auto origin = Core::origin_of(ck_kernels::workgroup_id() - batch * tiles, n);

        // From here on, rows and columns count from the tile's corner.
        CK_KERNELS_LDS uint64_t rows[3][Tile::m], columns[3][Tile::n];
        tabulate(rows, work.m, origin.row);
        tabulate(columns, work.n, origin.column);
        ck_kernels::workgroup_barrier();
        const auto row_side = [&](int i) { return TabledSide{rows[i], m - origin.row}; };
        const auto column_side = [&](int i) { return TabledSide{columns[i], n - origin.column}; };

        auto sum = Core::multiply(operand<A, AAlongK>(work, batch, row_side(0)),
                                  operand<B, BAlongK>(work, batch, column_side(0)), {0, 0}, 0,
                                  Core::step_count(work.k[A].length));
        Core::for_each_vector({0, 0}, sum, [&](index_t, index_t, Vector<Value>& vector) {
            CK_KERNELS_UNROLL
            for (Value& value : vector.values) value = ck_kernels::multiply_add(work.alpha, value, Value{});
        });
        if (work.reads_c) {
            add(sum, work.beta,
                {{work.inputs[C] + work.batch[C].offset(batch),
                  {row_side(1), column_side(1), work.vectors[C]}},
                 {work.operators[C]}});
        }
        store(sum, work.output + work.batch[D].offset(batch), {row_side(2), column_side(2), work.vectors[D]});
    }

private:
    template <index_t Width>
    static CK_KERNELS_DEVICE void tabulate(uint64_t (&tables)[3][Width], const IndexMap (&maps)[3],
                                           index_t first) {
        CK_KERNELS_NO_UNROLL
        for (index_t table = 0; table < 3; ++table) {
            CK_KERNELS_NO_UNROLL
            for (index_t i = ck_kernels::thread_id(); i < Width; i += threads)
                tables[table][i] = maps[table].offset(first + i);
        }
    }

    template <Tensor Which, bool AlongK>
    static CK_KERNELS_DEVICE auto operand(const Work<T>& work, index_t batch, TabledSide x) {
        using Descriptor = std::conditional_t<AlongK, ModeDescriptor<TabledSide, MappedSide>,
                                              ModeDescriptor<MappedSide, TabledSide>>;
        using Source = ck_kernels::GatheredOperand<T, Descriptor, AlongK, Transform>;
        const T* data = work.inputs[Which] + work.batch[Which].offset(batch);
        if constexpr (AlongK)
            return Source{{data, {x, {work.k[Which]}, work.vectors[Which]}}, {work.operators[Which]}};
        else
            return Source{{data, {{work.k[Which]}, x, work.vectors[Which]}}, {work.operators[Which]}};
    }

    // Calls access(e, offset) for each of a vector's elements that exists.
    template <typename Access>
    static CK_KERNELS_DEVICE void each_element(const Matrix& matrix, index_t row, index_t column,
                                               Access access) {
        CK_KERNELS_UNROLL
        for (index_t e = 0; e < vector_width; ++e) {
            const Location at = matrix.locate(matrix.row(row), matrix.column(column + e));
            if (at.exists) access(e, at.offset);
        }
    }

    static CK_KERNELS_DEVICE void add(typename Tile::Sum& sum, Value beta,
                                      const ck_kernels::GatheredOperand<T, Matrix, false, Transform>& c) {
        const bool vectors = c.allows_vectors();
        Core::for_each_vector({0, 0}, sum, [&](index_t row, index_t column, Vector<Value>& vector) {
            const Location at = c.descriptor.locate(c.descriptor.row(row), c.descriptor.column(column));
            Vector<T> loaded{};
            if (!vectors)
                each_element(c.descriptor, row, column,
                             [&](index_t e, uint64_t offset) { loaded.values[e] = c.data[offset]; });
            else if (at.exists)
                loaded = ck_kernels::load_vector(c.data + at.offset);
            const Vector<Value> term = c.transformed(loaded);
            CK_KERNELS_UNROLL
            for (index_t e = 0; e < vector_width; ++e)
                vector.values[e] = ck_kernels::multiply_add(beta, term.values[e], vector.values[e]);
        });
    }

    static CK_KERNELS_DEVICE void store(typename Tile::Sum& sum, T* data, const Matrix& d) {
        const bool vectors = ck_kernels::Operand<T, Matrix, false>{data, d}.allows_vectors();
        Core::for_each_vector({0, 0}, sum, [&](index_t row, index_t column, const Vector<Value>& vector) {
            const Location at = d.locate(d.row(row), d.column(column));
            Vector<T> rounded;
            CK_KERNELS_UNROLL
            for (index_t e = 0; e < vector_width; ++e)
                rounded.values[e] = ck_kernels::from_sum<T>(vector.values[e]);
            if (!vectors)
                each_element(d, row, column,
                             [&](index_t e, uint64_t offset) { data[offset] = rounded.values[e]; });
            else if (at.exists)
                ck_kernels::store_vector(data + at.offset, rounded);
        });
    }
};

} // namespace ck_tensor::contraction
