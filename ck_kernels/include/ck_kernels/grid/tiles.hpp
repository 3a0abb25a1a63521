// How a workgroup multiplies the slices of A and B that it has in LDS.
//
// A tile is M x N elements of C, and advances K at a time. A thread holds `rows` x `vectors` vectors of it,
// each along n: vector (i, j) starts at row(i), column(j). In a slice, `x` is the row of A or the column of
// B.
#pragma once

#include "ck_kernels/core/arithmetic.hpp"
#include "ck_kernels/core/memory.hpp"
#include "ck_kernels/core/wave.hpp"

namespace ck_kernels {

template <index_t Rows, index_t Vectors, typename Value = float>
struct Accumulator {
    Vector<Value> values[Rows][Vectors];
};

// Fused multiply-adds, on any GPU. Each thread owns ThreadM x ThreadN sums of type Value.
template <typename Value, index_t M, index_t N, index_t K, index_t ThreadM, index_t ThreadN>
struct BasicFmaTile {
    static constexpr index_t m = M, n = N, k = K;
    static constexpr index_t rows = ThreadM, vectors = ThreadN / vector_width;
    static constexpr index_t thread_rows = M / ThreadM, thread_columns = N / ThreadN;
    static constexpr index_t threads = thread_rows * thread_columns;
    static constexpr index_t resident = threads <= 128 ? 3 : 2;
    static constexpr bool matrix_cores = false;
    using Sum = Accumulator<rows, vectors, Value>;

    static_assert(ThreadM % vector_width == 0 && ThreadN % vector_width == 0, "a thread reads whole vectors");
    static_assert(M % (4 * ThreadM) == 0 && N % (8 * ThreadN) == 0, "the threads stand in blocks of 4 x 8");

    // Stored with x contiguous. The extra vector spreads a transposing write over the LDS banks.
    template <typename T, index_t Width>
    struct Slice {
        Vector<Value> lines[K][Width / vector_width + 1];

        CK_KERNELS_DEVICE void put(uint32_t x, uint32_t depth, T value) {
            lines[depth][x / vector_width].values[x % vector_width] = to_sum(value);
        }

        CK_KERNELS_DEVICE void put_along_k(uint32_t x, uint32_t depth, const Vector<T>& vector) {
            CK_KERNELS_UNROLL
            for (index_t e = 0; e < vector_width; ++e) put(x, depth + e, vector.values[e]);
        }

        CK_KERNELS_DEVICE void put_along_x(uint32_t x, uint32_t depth, const Vector<T>& vector) {
            Vector<Value> wide;
            CK_KERNELS_UNROLL
            for (index_t e = 0; e < vector_width; ++e) wide.values[e] = to_sum(vector.values[e]);
            lines[depth][x / vector_width] = wide;
        }
    };

    static CK_KERNELS_DEVICE index_t row(index_t i) {
        return (i / vector_width * thread_rows + thread_row()) * vector_width + i % vector_width;
    }

    static CK_KERNELS_DEVICE index_t column(index_t j) {
        return (j * thread_columns + thread_column()) * vector_width;
    }

    // One pass takes `depth` values of k.
    static constexpr index_t depth = 1;

    // What a thread reads from LDS for one pass.
    struct Fragment {
        Vector<Value> left[rows / vector_width];
        Vector<Value> right[vectors];
    };

    template <typename T>
    static CK_KERNELS_DEVICE void read(Fragment& fragment, const Slice<T, M>& a, const Slice<T, N>& b,
                                       index_t at) {
        CK_KERNELS_UNROLL
        for (index_t i = 0; i < rows / vector_width; ++i)
            fragment.left[i] = a.lines[at][i * thread_rows + thread_row()];
        CK_KERNELS_UNROLL
        for (index_t j = 0; j < vectors; ++j)
            fragment.right[j] = b.lines[at][j * thread_columns + thread_column()];
    }

    static CK_KERNELS_DEVICE void accumulate(Sum& sum, const Fragment& fragment) {
        CK_KERNELS_UNROLL
        for (index_t i = 0; i < rows; ++i) {
            CK_KERNELS_UNROLL
            for (index_t j = 0; j < ThreadN; ++j) {
                Value& value = sum.values[i][j / vector_width].values[j % vector_width];
                value = multiply_add(fragment.left[i / vector_width].values[i % vector_width],
                                     fragment.right[j / vector_width].values[j % vector_width], value);
            }
        }
    }

    template <typename T>
    static CK_KERNELS_DEVICE void accumulate(Sum& sum, const Slice<T, M>& a, const Slice<T, N>& b,
                                             index_t at) {
        Fragment fragment;
        read(fragment, a, b, at);
        accumulate(sum, fragment);
    }

private:
    // 32 neighbouring threads stand 4 x 8, so that together they read few distinct vectors from LDS.
    static CK_KERNELS_DEVICE uint32_t block() { return static_cast<uint32_t>(thread_id()) / 32; }
    static CK_KERNELS_DEVICE uint32_t place() { return static_cast<uint32_t>(thread_id()) % 32; }
    static CK_KERNELS_DEVICE uint32_t thread_row() {
        return block() / (thread_columns / 8) * 4 + place() / 8;
    }
    static CK_KERNELS_DEVICE uint32_t thread_column() {
        return block() % (thread_columns / 8) * 8 + place() % 8;
    }
};

template <index_t M, index_t N, index_t K, index_t ThreadM, index_t ThreadN>
struct FmaTile : BasicFmaTile<float, M, N, K, ThreadM, ThreadN> {};

// The same tile, but each pass's fragment is read from LDS during the pass before. That takes more registers,
// and pays where a large tile leaves too few waves to hide the wait.
template <typename Tile>
struct ReadAhead : Tile {
    static_assert(Tile::k % 2 == 0, "two fragments take turns");
};

template <typename Tile>
inline constexpr bool reads_ahead = false;
template <typename Tile>
inline constexpr bool reads_ahead<ReadAhead<Tile>> = true;

// The matrix cores of gfx908, gfx90a and gfx942. Four waves stand 2 x 2, and each works in blocks of 16 x 16.
template <index_t M, index_t N, index_t K>
struct MfmaTile {
    static constexpr index_t m = M, n = N, k = K;
    static constexpr index_t rows = M / 32, vectors = N / 32;
    static constexpr index_t threads = 4 * 64;
    static constexpr index_t resident = 1;
    static constexpr bool matrix_cores = true;
    using Sum = Accumulator<rows, vectors>;

    static_assert(M % 32 == 0 && N % 32 == 0 && K % 16 == 0, "the waves must cover the tile in whole blocks");

    // Stored with k contiguous and in the tensor's own type, as the instructions take it.
    template <typename T, index_t Width>
    struct Slice {
        Vector<T> lines[Width][K / vector_width + 1];

        CK_KERNELS_DEVICE void put(uint32_t x, uint32_t depth, T value) {
            lines[x][depth / vector_width].values[depth % vector_width] = value;
        }

        CK_KERNELS_DEVICE void put_along_k(uint32_t x, uint32_t depth, const Vector<T>& vector) {
            lines[x][depth / vector_width] = vector;
        }

        CK_KERNELS_DEVICE void put_along_x(uint32_t x, uint32_t depth, const Vector<T>& vector) {
            CK_KERNELS_UNROLL
            for (index_t e = 0; e < vector_width; ++e) put(x + e, depth, vector.values[e]);
        }
    };

    static CK_KERNELS_DEVICE index_t row(index_t i) { return (2 * i + wave() / 2) * 16 + lane() % 16; }
    static CK_KERNELS_DEVICE index_t column(index_t j) {
        return block_column(j) + lane() / 16 * vector_width;
    }

    static constexpr index_t depth = 16;

    template <typename T>
    static CK_KERNELS_DEVICE void accumulate(Sum& sum, const Slice<T, M>& a, const Slice<T, N>& b,
                                             index_t at) {
        const index_t part = at / vector_width + lane() / 16;
        CK_KERNELS_UNROLL
        for (index_t i = 0; i < rows; ++i) {
            CK_KERNELS_UNROLL
            for (index_t j = 0; j < vectors; ++j) {
                // A lane gets four rows of the product. With the operands swapped, they are four columns of
                // C.
                wave_multiply_add(b.lines[block_column(j) + lane() % 16][part], a.lines[row(i)][part],
                                  sum.values[i][j]);
            }
        }
    }

private:
    static CK_KERNELS_DEVICE uint32_t wave() { return static_cast<uint32_t>(thread_id()) / 64; }
    static CK_KERNELS_DEVICE uint32_t lane() { return static_cast<uint32_t>(thread_id()) % 64; }
    static CK_KERNELS_DEVICE index_t block_column(index_t j) { return (2 * j + wave() % 2) * 16; }
};

using SmallTile = FmaTile<64, 64, 16, 4, 4>;
using BigTile = FmaTile<128, 64, 16, 8, 8>;
using BigConvTile = FmaTile<128, 64, 8, 8, 8>; // Fewer loads in flight leave registers for the coordinates.
using BiggestTile = ReadAhead<FmaTile<128, 128, 16, 8, 8>>;
using MatrixCoreTile = MfmaTile<128, 128, 16>;

} // namespace ck_kernels
