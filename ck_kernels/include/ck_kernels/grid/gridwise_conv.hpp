// The three directions of a convolution as GEMMs on the one core. Each group is a GEMM of its own.
//
//   direction         m                 n                       k
//   forward           output pixels     output channels         taps x input channels
//   backward data     input pixels      input channels          taps x output channels
//   backward weight   output channels   taps x input channels   output pixels
//
// With a stride, backward data has a GEMM for each residue class of pixels, with only that class's taps.
#pragma once

#include "ck_kernels/grid/gridwise_gemm.hpp"
#include "ck_kernels/tensor/conv_descriptors.hpp"
#include "ck_kernels/tensor/conv_residue_class.hpp"

namespace ck_kernels {

// Splitting k is only for backward weight, and then each split has its own copy of the result, in float.
template <typename T, index_t Dims>
struct ConvWork {
    ConvProblem<Dims> problem;
    index_t splits;
    const T* a;
    const T* b;
    T* c;
    float* partials;
};

template <typename T, index_t Dims, typename Tile, bool LargeTensors>
class GridwiseConv {
    using Core = GridwiseGemm<Tile>;
    using Offset = offset_t<LargeTensors>;
    using Matrix = MatrixDescriptor<Offset>;

    // What a workgroup works on. Workgroups are numbered by split, then group, then tile.
    struct Share {
        index_t split;
        index_t group;
        index_t tile;

        static CK_KERNELS_DEVICE Share of(index_t groups, index_t m, index_t n) {
            const auto tiles = static_cast<index_t>(Core::tile_count(m, n));
            const index_t gemm = workgroup_id() / tiles;
            return wave_read_first_lane(Share{gemm / groups, gemm % groups, workgroup_id() % tiles});
        }
    };

    static CK_KERNELS_DEVICE Offset times(index_t a, index_t b) {
        return Offset{static_cast<uint32_t>(a)} * static_cast<uint32_t>(b);
    }

public:
    struct Launch {
        using Argument = ConvWork<T, Dims>;
        static constexpr index_t threads = Tile::threads, resident = Tile::resident;
    };

    // a is the input, b the weights and c the output.
    struct Forward : Launch {
        static constexpr long_index_t tiles(const ConvProblem<Dims>& p) {
            return Core::tile_count(static_cast<index_t>(p.output_pixels()), p.output_channels);
        }

        static CK_KERNELS_DEVICE void run(const ConvWork<T, Dims>& work) {
            const ConvProblem<Dims>& p = work.problem;
            const auto windows = InputWindows<Dims, Offset>::of(p);
            const index_t m = windows.rows, n = p.output_channels, k = windows.columns;
            const Share share = Share::of(p.groups, m, n);
            const Operand<T, InputWindows<Dims, Offset>, true> a{work.a + share.group * p.input_channels,
                                                                 windows};
            const Operand<T, Matrix, true> b{work.b + times(share.group * n, k), {n, k, times(k, 1)}};
            const Output<T, Offset> c{work.c + share.group * n, m, n, times(p.groups * n, 1), 1};
            Core::compute_tile(a, b, c, k, share.tile);
        }
    };

    // a is the output's gradient, b the weights and c the input's gradient.
    struct BackwardData : Launch {
        static constexpr long_index_t tiles(const ConvProblem<Dims>& p) {
            return Core::tile_count(static_cast<index_t>(p.input_pixels()), p.input_channels);
        }

        static CK_KERNELS_DEVICE void run(const ConvWork<T, Dims>& work) {
            const ConvProblem<Dims>& p = work.problem;
            const auto windows = OutputWindows<Dims, Offset>::of(p);
            const index_t m = windows.rows, n = p.input_channels, k = windows.columns;
            const Share share = Share::of(p.groups, m, n);
            const Operand<T, OutputWindows<Dims, Offset>, true> a{work.a + share.group * p.output_channels,
                                                                  windows};
            const Operand<T, WeightsByTap<Offset>, false> b{work.b + times(share.group * n, k),
                                                            WeightsByTap<Offset>::of(p)};
            const Output<T, Offset> c{work.c + share.group * n, m, n, times(p.groups * n, 1), 1};
            Core::compute_tile(a, b, c, k, share.tile);
        }
    };

    // The same result as BackwardData. Each class has as many tiles as the largest needs.
    struct BackwardDataByClass : Launch {
        using Class = ResidueClass<Dims>;

        CK_KERNELS_HOST_DEVICE static constexpr long_index_t class_tiles(const ConvProblem<Dims>& p) {
            return Core::tile_count(Class::most_pixels(p), p.input_channels);
        }

        static constexpr long_index_t tiles(const ConvProblem<Dims>& p) {
            return class_tiles(p) * Class::count(p);
        }

        // Not without a stride, nor where the classes are so small that their tiles are nearly empty. The
        // classes share the steps along k among them, and writing a tile counts as one more step.
        static constexpr bool saves_work(const ConvProblem<Dims>& p) {
            const long_index_t steps = Core::step_count(p.taps() * p.output_channels);
            return capped_product(class_tiles(p), steps + Class::count(p)) <
                   capped_product(BackwardData::tiles(p), steps + 1);
        }

        static CK_KERNELS_DEVICE void run(const ConvWork<T, Dims>& work) {
            const ConvProblem<Dims>& p = work.problem;
            const Turn turn = Turn::of(p);
            const Class own = Class::of(p, turn.residue_class);
            const index_t m = count_pixels(p.batch, own.pixels), n = p.input_channels;
            const auto origin = Core::origin_of(turn.tile, n);
            if (origin.row >= m) return;

            typename Core::Sum sum{};
            if (own.is_reached()) {
                const auto windows = own.template windows<Offset>(p);
                const Operand<T, InputWindows<Dims, Offset>, true> a{work.a + turn.group * p.output_channels,
                                                                     windows};
                const Operand<T, ClassWeights<Dims, Offset>, false> b{
                    work.b + times(turn.group * n, p.taps() * p.output_channels),
                    ClassWeights<Dims, Offset>::of(p, own, windows)};
                sum = Core::multiply(a, b, origin, 0, Core::step_count(windows.columns));
            }
            // The core's own store needs evenly spaced rows.
            const Output<T, Offset> c{work.c + turn.group * n, m, n, times(p.groups * n, 1), 1};
            const auto starts = locate_pixels<Offset>(p, own);
            Core::for_each_vector(origin, sum, [&](index_t row, index_t column, const Vector<float>& sums) {
                if (row >= m || column >= n) return;
                T* const address = c.data + starts(row) + column;
                Vector<T> rounded;
                CK_KERNELS_UNROLL
                for (index_t e = 0; e < vector_width; ++e) rounded.values[e] = round_to<T>(sums.values[e]);
                if (c.allows_vectors()) return store_vector(address, rounded);
                CK_KERNELS_UNROLL
                for (index_t e = 0; e < vector_width; ++e)
                    if (column + e < n) address[e] = rounded.values[e];
            });
        }

    private:
        // The classes take turns, a band of tiles each. They then find the output in the cache, and a class
        // that only writes zeros runs beside one that multiplies. With turns of one tile, a GPU that deals
        // workgroups round its dies would give each die the same class every time.
        struct Turn {
            static constexpr index_t band = 32;

            index_t group;
            index_t residue_class;
            index_t tile;

            static CK_KERNELS_DEVICE Turn of(const ConvProblem<Dims>& p) {
                const index_t classes = Class::count(p), each = static_cast<index_t>(class_tiles(p));
                const index_t first = workgroup_id() / classes / band * band, left = each * p.groups - first;
                const index_t width = left < band ? left : band, place = workgroup_id() - first * classes;
                const index_t tile = first + place % width;
                return wave_read_first_lane(Turn{tile / each, place / width, tile % each});
            }
        };
    };

    // a is the output's gradient, b the input and c the weights' gradient.
    struct BackwardWeight : Launch {
        static constexpr long_index_t tiles(const ConvProblem<Dims>& p) {
            return Core::tile_count(p.output_channels, p.taps() * p.input_channels);
        }

        static CK_KERNELS_DEVICE void run(const ConvWork<T, Dims>& work) {
            const ConvProblem<Dims>& p = work.problem;
            const auto windows = InputWindows<Dims, Offset>::of(p);
            const index_t m = p.output_channels, n = windows.columns, k = windows.rows;
            const Share share = Share::of(p.groups, m, n);
            const Operand<T, Matrix, false> a{work.a + share.group * m, {k, m, times(p.groups * m, 1)}};
            const Operand<T, InputWindows<Dims, Offset>, false> b{work.b + share.group * p.input_channels,
                                                                  windows};

            // There are no more splits than steps, so none is empty.
            const index_t steps = Core::step_count(k);
            const index_t each = wave_read_first_lane(steps / work.splits),
                          longer = steps - each * work.splits;
            const index_t first = share.split * each + (share.split < longer ? share.split : longer);
            const auto origin = Core::origin_of(share.tile, n);
            const auto sum = Core::multiply(a, b, origin, first, first + each + (share.split < longer));

            const size_t start = (size_t{1} * share.split * p.groups + share.group) * times(m, n);
            if (work.splits == 1) {
                Core::store(Output<T, Offset>{work.c + start, m, n, times(n, 1), 1}, origin, sum);
            } else {
                Core::store(Output<float, Offset>{work.partials + start, m, n, times(n, 1), 1}, origin, sum);
            }
        }
    };
};

// Adds up the splits of backward weight, in their order. One thread for each weight.
template <typename T>
struct SumSplits {
    struct Argument {
        const float* partials;
        T* result;
        long_index_t size;
        index_t splits;
    };
    static constexpr index_t threads = 256, resident = 1;

    static CK_KERNELS_DEVICE void run(const Argument& argument) {
        const long_index_t index = long_index_t{workgroup_id()} * threads + thread_id();
        if (index >= argument.size) return;
        float sum = 0;
        for (index_t split = 0; split < argument.splits; ++split)
            sum += argument.partials[split * argument.size + index];
        argument.result[index] = round_to<T>(sum);
    }
};

} // namespace ck_kernels
