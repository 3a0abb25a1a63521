// The one GEMM core. A workgroup computes a tile of C, staging slices of A and B through LDS. What A and B
// are is left to their descriptors, so the same code serves matrices and convolutions.
#pragma once

#include "ck_kernels/core/arch.hpp"
#include "ck_kernels/grid/gather.hpp"
#include "ck_kernels/grid/staging.hpp"
#include "ck_kernels/grid/tiles.hpp"

namespace ck_kernels {

// C of a GEMM.
template <typename T, typename Offset>
struct Output {
    T* data;
    index_t rows;
    index_t columns;
    Offset row_stride;
    Offset column_stride;

    CK_KERNELS_DEVICE T* at(index_t row, index_t column) const {
        return data +
               (static_cast<uint32_t>(row) * row_stride + static_cast<uint32_t>(column) * column_stride);
    }

    CK_KERNELS_DEVICE bool allows_vectors() const {
        return column_stride == 1 && columns % vector_width == 0 && row_stride % vector_width == 0 &&
               reinterpret_cast<uintptr_t>(data) % sizeof(Vector<T>) == 0;
    }
};

template <typename Tile>
class GridwiseGemm {
public:
    using Sum = typename Tile::Sum;

    // Where a tile starts in C.
    struct Origin {
        index_t row;
        index_t column;
    };

    CK_KERNELS_HOST_DEVICE static constexpr long_index_t tile_count(index_t m, index_t n) {
        return long_index_t{ceil_div(m, Tile::m)} * ceil_div(n, Tile::n);
    }

    CK_KERNELS_HOST_DEVICE static constexpr index_t step_count(index_t k) { return ceil_div(k, Tile::k); }

    static CK_KERNELS_DEVICE Origin origin_of(index_t tile, index_t n) {
        const index_t across = ceil_div(n, Tile::n);
        return wave_read_first_lane(Origin{tile / across * Tile::m, tile % across * Tile::n});
    }

    // The product over the steps [first, end) along k, of which there is at least one. The whole workgroup
    // must call it together.
    template <typename T, typename A, bool AByK, typename B, bool BByK>
    static CK_KERNELS_DEVICE Sum multiply(const Operand<T, A, AByK>& a, const Operand<T, B, BByK>& b,
                                          Origin origin, index_t first, index_t end) {
        using AStager = Stager<Tile, Tile::m, Operand<T, A, AByK>>;
        using BStager = Stager<Tile, Tile::n, Operand<T, B, BByK>>;
        require_fit<T, AStager, BStager>();

        Sum sum{};
        // For a GPU without matrix cores such a kernel is empty, and the host refuses to launch it.
        if constexpr (!Tile::matrix_cores || CK_KERNELS_MFMA) {
            CK_KERNELS_LDS Slices<T> lds[2];
            if (a.allows_vectors() && b.allows_vectors()) {
                multiply_vectors(sum, AStager(a, origin.row), BStager(b, origin.column), lds, first, end);
                return sum;
            }
            for (index_t step = first; step < end; ++step) {
                AStager::copy_elements(a, origin.row, step, lds[0].a);
                BStager::copy_elements(b, origin.column, step, lds[0].b);
                workgroup_barrier();
                CK_KERNELS_NO_UNROLL
                for (index_t k = 0; k < Tile::k; k += Tile::depth)
                    Tile::accumulate(sum, lds[0].a, lds[0].b, k);
                workgroup_barrier();
            }
        }
        return sum;
    }

    // The same for operands that are gathered, which need no slower path.
    template <typename T, typename A, bool AByK, typename B, bool BByK, typename Transform>
    static CK_KERNELS_DEVICE Sum multiply(const GatheredOperand<T, A, AByK, Transform>& a,
                                          const GatheredOperand<T, B, BByK, Transform>& b, Origin origin,
                                          index_t first, index_t end) {
        using AStager = Stager<Tile, Tile::m, GatheredOperand<T, A, AByK, Transform>>;
        using BStager = Stager<Tile, Tile::n, GatheredOperand<T, B, BByK, Transform>>;
        require_fit<sum_t<T>, AStager, BStager>();
        static_assert(!Tile::matrix_cores, "only plain operands reach the matrix cores");

        Sum sum{};
        CK_KERNELS_LDS Slices<sum_t<T>> lds[2];
        multiply_vectors(sum, AStager(a, origin.row), BStager(b, origin.column), lds, first, end);
        return sum;
    }

    // For an epilogue. Calls visit(row, column, vector) for each of this thread's vectors, inside C or not.
    template <typename Visit>
    static CK_KERNELS_DEVICE void for_each_vector(Origin origin, Sum& sum, Visit visit) {
        CK_KERNELS_UNROLL
        for (index_t i = 0; i < Tile::rows; ++i) {
            CK_KERNELS_UNROLL
            for (index_t j = 0; j < Tile::vectors; ++j)
                visit(origin.row + Tile::row(i), origin.column + Tile::column(j), sum.values[i][j]);
        }
    }

    // Calls write(address, value) for each of this thread's elements that lies inside C.
    template <typename T, typename Offset, typename Write>
    static CK_KERNELS_DEVICE void for_each_element(const Output<T, Offset>& c, Origin origin, const Sum& sum,
                                                   Write write) {
        CK_KERNELS_UNROLL
        for (index_t i = 0; i < Tile::rows; ++i) {
            const index_t row = origin.row + Tile::row(i);
            if (row >= c.rows) continue;
            CK_KERNELS_UNROLL
            for (index_t j = 0; j < Tile::vectors * vector_width; ++j) {
                const index_t column = origin.column + Tile::column(j / vector_width) + j % vector_width;
                if (column < c.columns)
                    write(c.at(row, column), sum.values[i][j / vector_width].values[j % vector_width]);
            }
        }
    }

    template <typename T, typename Offset>
    static CK_KERNELS_DEVICE void store(const Output<T, Offset>& c, Origin origin, const Sum& sum) {
        if (!c.allows_vectors()) {
            return for_each_element(c, origin, sum,
                                    [](T* address, float value) { *address = round_to<T>(value); });
        }
        CK_KERNELS_UNROLL
        for (index_t i = 0; i < Tile::rows; ++i) {
            CK_KERNELS_UNROLL
            for (index_t j = 0; j < Tile::vectors; ++j) {
                const index_t row = origin.row + Tile::row(i), column = origin.column + Tile::column(j);
                Vector<T> vector;
                CK_KERNELS_UNROLL
                for (index_t e = 0; e < vector_width; ++e)
                    vector.values[e] = round_to<T>(sum.values[i][j].values[e]);
                if (row < c.rows && column < c.columns) store_vector(c.at(row, column), vector);
            }
        }
    }

    // All of one tile.
    template <typename A, typename B, typename C>
    static CK_KERNELS_DEVICE void compute_tile(const A& a, const B& b, const C& c, index_t k, index_t tile) {
        const Origin origin = origin_of(tile, c.columns);
        store(c, origin, multiply(a, b, origin, 0, step_count(k)));
    }

private:
    static constexpr index_t spare_registers = 48; // For addresses, and for what is read from LDS.

    template <typename T>
    struct Slices {
        typename Tile::template Slice<T, Tile::m> a;
        typename Tile::template Slice<T, Tile::n> b;
    };

    template <typename T, typename AStager, typename BStager>
    static CK_KERNELS_DEVICE void require_fit() {
        constexpr index_t registers =
            sizeof(Sum) / 4 + AStager::registers + BStager::registers + spare_registers;
        static_assert(arch::fits<arch::Current>(Tile::threads, 2 * sizeof(Slices<T>), registers),
                      "the tile needs too much LDS, too many registers or threads, or a partial wave");
    }

    // The next step's loads are in flight while this one is multiplied. With two buffers, one barrier a step
    // is enough.
    template <typename T, typename AStager, typename BStager>
    static CK_KERNELS_DEVICE void multiply_vectors(Sum& sum, AStager a, BStager b, Slices<T>* lds,
                                                   index_t first, index_t end) {
        a.fetch(first);
        b.fetch(first);
        if constexpr (reads_ahead<Tile>)
            read_ahead_and_multiply(sum, a, b, lds, first, end);
        else
            read_and_multiply(sum, a, b, lds, first, end);
        workgroup_barrier(); // The caller may go on to another tile.
    }

    template <typename T, typename AStager, typename BStager>
    static CK_KERNELS_DEVICE void read_and_multiply(Sum& sum, AStager& a, BStager& b, Slices<T>* lds,
                                                    index_t first, index_t end) {
        CK_KERNELS_NO_UNROLL
        for (index_t step = first; step < end; ++step) {
            Slices<T>& slices = lds[step & 1];
            a.commit(slices.a);
            b.commit(slices.b);
            workgroup_barrier();
            if (step + 1 < end) {
                a.fetch(step + 1);
                b.fetch(step + 1);
            }
            CK_KERNELS_UNROLL
            for (index_t k = 0; k < Tile::k; k += Tile::depth) Tile::accumulate(sum, slices.a, slices.b, k);
        }
    }

    // The barrier comes before a step's last pass, whose fragment is in registers by then. That pass hides
    // the wait for the next step's first fragment. The last step stages itself again, which spares a branch.
    template <typename T, typename AStager, typename BStager>
    static CK_KERNELS_DEVICE void read_ahead_and_multiply(Sum& sum, AStager& a, BStager& b, Slices<T>* lds,
                                                          index_t first, index_t end) {
        typename Tile::Fragment fragments[2];
        const auto begin = [&](Slices<T>& slices) {
            a.commit(slices.a);
            b.commit(slices.b);
            workgroup_barrier();
            Tile::read(fragments[0], slices.a, slices.b, 0);
        };
        begin(lds[first & 1]);
        CK_KERNELS_NO_UNROLL
        for (index_t step = first; step < end; ++step) {
            if (step + 1 < end) {
                a.fetch(step + 1);
                b.fetch(step + 1);
            }
            const Slices<T>& slices = lds[step & 1];
            CK_KERNELS_UNROLL
            for (index_t k = 1; k < Tile::k; ++k) {
                Tile::read(fragments[k % 2], slices.a, slices.b, k);
                Tile::accumulate(sum, fragments[1 - k % 2]);
            }
            begin(lds[~step & 1]);
            Tile::accumulate(sum, fragments[1]);
        }
    }
};

} // namespace ck_kernels
