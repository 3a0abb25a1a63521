// A workgroup copies one tile of each input to LDS, in that input's order. It then computes and writes the
// output's tile in the output's order. So every tensor is accessed along its own fastest modes.
#pragma once

#include "walk.hpp"

namespace ck_tensor::tiled {

template <typename T, int MaxInputs>
struct ElementwiseKernel {
    static constexpr int max_inputs = MaxInputs;
    // For each thread and input. Several inputs get smaller tiles, or few workgroups would fit in LDS.
    static constexpr int packets = MaxInputs == 1 ? 4 : 2;
    static constexpr int own_bits = lane_bits<T> + bits_of(packets);
    static constexpr index_t threads = workgroup_size;
    static constexpr index_t resident = 6;

    struct Input {
        const T* data;
        sum_t<T> scale;
        Unary unary;
        Binary binary; // Joins it to the inputs before it.
        Walk walk;
    };

    struct Argument {
        Grid grid;
        int input_count;
        Input inputs[MaxInputs];
        T* output;
        Walk walk;
    };

    static CK_KERNELS_DEVICE void run(const Argument& argument) {
        CK_KERNELS_LDS Packet tiles[MaxInputs][packets * threads];
        const int input_count = MaxInputs == 1 ? 1 : argument.input_count;
        CK_KERNELS_NO_UNROLL
        for (int i = 0; i < input_count; ++i) {
            const Corner corner = argument.grid.corner(ck_kernels::workgroup_id(), i);
            stage(argument.inputs[i], corner, tiles[i]);
        }

        const Walk& walk = argument.walk;
        const Corner corner = argument.grid.corner(ck_kernels::workgroup_id(), D);
        const Step first = walk.first(corner.overhang);
        ck_kernels::workgroup_barrier();

        CK_KERNELS_NO_UNROLL
        for (int p = 0; p < packets; ++p) {
            const Step step = advance<own_bits - lane_bits<T>>(first, walk.own + lane_bits<T>, p);
            if (!walk.inside(step)) continue;
            sum_t<T> results[lanes<T>] = {};
            CK_KERNELS_NO_UNROLL
            for (int i = 0; i < input_count; ++i) {
                const Input& input = argument.inputs[i];
                sum_t<T> values[lanes<T>];
                unpack<T>(fetch(tiles[i], walk, step), input.unary, values);
                CK_KERNELS_UNROLL
                for (int lane = 0; lane < lanes<T>; ++lane) {
                    values[lane] *= input.scale;
                    if (i == 0) results[lane] = values[lane];
                }
                if (i > 0) combine(input.binary, results, values);
            }
            store(argument.output + corner.offset, walk, step, results);
        }
    }

private:
    struct Inside {
        const Walk& walk;
        CK_KERNELS_DEVICE bool operator()(const Step& step, int, int) const { return walk.inside(step); }
    };

    static CK_KERNELS_DEVICE void stage(const Input& input, const Corner& corner, Packet* tile) {
        const Step first = input.walk.first(corner.overhang);
        Packet loaded[packets] = {};
        load(input.data + corner.offset, input.walk, first, Inside{input.walk}, loaded);
        CK_KERNELS_UNROLL
        for (int p = 0; p < packets; ++p) {
            const auto elements = ck_kernels::bit_cast<Lanes<T>>(loaded[p]);
            CK_KERNELS_UNROLL
            for (int lane = 0; lane < lanes<T>; ++lane) {
                const Step step = advance<own_bits>(first, input.walk.own, p * lanes<T> + lane);
                at<T>(tile, step.place) = elements.at[lane];
            }
        }
    }

    // LDS holds a tile in the output's order, so a packet of the output is a packet there too.
    static CK_KERNELS_DEVICE Packet fetch(const Packet* tile, const Walk& walk, const Step& first) {
        if (walk.packets) return at<const Packet>(tile, first.place);
        Lanes<T> elements;
        CK_KERNELS_UNROLL
        for (int lane = 0; lane < lanes<T>; ++lane) {
            const Step step = advance<lane_bits<T>>(first, walk.own, lane);
            elements.at[lane] = at<const T>(tile, step.place);
        }
        return ck_kernels::bit_cast<Packet>(elements);
    }

    static CK_KERNELS_DEVICE void store(T* corner, const Walk& walk, const Step& first,
                                        const sum_t<T> (&values)[lanes<T>]) {
        Lanes<T> elements;
        CK_KERNELS_UNROLL
        for (int lane = 0; lane < lanes<T>; ++lane) elements.at[lane] = from_sum<T>(values[lane]);
        if (walk.packets) {
            at<Packet>(corner, first.offset) = ck_kernels::bit_cast<Packet>(elements);
            return;
        }
        CK_KERNELS_UNROLL
        for (int lane = 0; lane < lanes<T>; ++lane) {
            const Step step = advance<lane_bits<T>>(first, walk.own, lane);
            if (walk.inside(step)) at<T>(corner, step.offset) = elements.at[lane];
        }
    }
};

} // namespace ck_tensor::tiled
