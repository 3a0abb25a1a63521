// A workgroup owns one tile of the kept modes, and runs through the tiles of the reduced ones. Each thread
// keeps a total for each lane of its packets, and the totals of one output meet in LDS at the end.
// No atomics are used, so the order of the arithmetic is fixed.
#pragma once

#include "elementwise/walk.hpp"

namespace ck_tensor::tiled {

// A thread's packets of one tile differ only in reduced modes, so they go into the same totals.
inline constexpr int reduction_packets = 4;

// Spreads the totals over the banks of LDS: any five neighbouring bits of a number choose among 32 banks.
CK_KERNELS_HOST_DEVICE constexpr uint32_t place_of_total(uint32_t number) {
    return number ^ ((number >> 5 ^ number >> 10) & 31);
}

// A has the type In. C and D have the type T.
template <typename In, typename T>
struct ReductionKernel {
    using R = sum_t<T>;
    static constexpr index_t threads = workgroup_size;
    static constexpr index_t resident = 4;

    struct Argument {
        Grid kept, reduced;
        // So many workgroups share a kept tile. Each takes every `splits`th reduced tile.
        ck_kernels::Divisor splits;
        index_t outputs; // Of a tile. Their bits are the low ones of a total's number.
        const In* a;
        const T* c;
        T* d;
        R* partials; // If not null, the totals go here in place of D, with those of each split apart.
        int64_t split_stride;
        R alpha, beta, neutral;
        Unary unary_a, unary_c;
        Binary op;
        Walk walk_a, walk_c, walk_d;
    };

    static CK_KERNELS_DEVICE void run(const Argument& argument) {
        CK_KERNELS_LDS R totals[lanes<In> * threads];
        const index_t tile = argument.splits.divide(ck_kernels::workgroup_id());
        const index_t split = ck_kernels::workgroup_id() - tile * argument.splits.value;
        accumulate(argument, tile, split, totals);
        ck_kernels::workgroup_barrier();
        for (index_t count = lanes<In> * threads; count > argument.outputs;) {
            count = count >= 4 * argument.outputs ? fold<4>(argument.op, totals, count)
                                                  : fold<2>(argument.op, totals, count);
            ck_kernels::workgroup_barrier();
        }
        if (ck_kernels::thread_id() < argument.outputs) write(argument, tile, split, totals);
    }

private:
    // A bit for each of a thread's elements, set if it is inside the tensor.
    struct Inside {
        uint32_t bits;
        CK_KERNELS_DEVICE bool operator()(const Step&, int start, int i) const {
            return bits >> start & 1u << i;
        }
    };

    static constexpr uint32_t all_lanes = (1u << lanes<In>)-1;

    static CK_KERNELS_DEVICE Inside find_inside(const Walk& walk, uint32_t position) {
        uint32_t bits = 0;
        CK_KERNELS_NO_UNROLL
        for (int p = 0; p < reduction_packets; ++p) {
            const Step first =
                advance<bits_of(reduction_packets)>({0, position, 0}, walk.own + lane_bits<In>, p);
            uint32_t of_packet = walk.inside(first) ? all_lanes : 0;
            if (!walk.packets) {
                CK_KERNELS_UNROLL
                for (int lane = 1; lane < lanes<In>; ++lane) {
                    if (!walk.inside(advance<lane_bits<In>>(first, walk.own, lane)))
                        of_packet &= ~(1u << lane);
                }
            }
            bits |= of_packet << p * lanes<In>;
        }
        return {bits};
    }

    static CK_KERNELS_DEVICE void accumulate(const Argument& argument, index_t tile, index_t split, R* lds) {
        const Corner kept = argument.kept.corner(tile, A);
        const Step first = argument.walk_a.first(kept.overhang);
        R totals[lanes<In>];
        CK_KERNELS_UNROLL
        for (R& total : totals) total = argument.neutral;

        uint32_t overhang = UINT32_MAX;
        Inside inside{};
        CK_KERNELS_NO_UNROLL
        for (index_t turn = split; turn < argument.reduced.tiles; turn += argument.splits.value) {
            const Corner reduced = argument.reduced.corner(turn, A);
            if (reduced.overhang != overhang) {
                overhang = reduced.overhang;
                inside = find_inside(argument.walk_a, first.position + overhang);
            }
            Packet packets[reduction_packets] = {};
            load(argument.a + kept.offset + reduced.offset, argument.walk_a, first, inside, packets);
            // The packets take turns in the first place, for the same reason as in apply_to_all.
            CK_KERNELS_NO_UNROLL
            for (uint32_t bits = inside.bits; bits != 0; bits >>= lanes<In>) {
                R values[lanes<In>];
                unpack<In>(packets[0], argument.unary_a, values);
                if ((bits & all_lanes) != all_lanes) {
                    CK_KERNELS_UNROLL
                    for (int lane = 0; lane < lanes<In>; ++lane)
                        values[lane] = bits >> lane & 1 ? values[lane] : argument.neutral;
                }
                combine(argument.op, totals, values);
                CK_KERNELS_UNROLL
                for (int p = 1; p < reduction_packets; ++p) packets[p - 1] = packets[p];
            }
        }
        CK_KERNELS_UNROLL
        for (int lane = 0; lane < lanes<In>; ++lane)
            at<R>(lds, advance<lane_bits<In>>(first, argument.walk_a.own, lane).place) = totals[lane];
    }

    // Joins the totals, `Ways` into one, and returns how many are left.
    template <int Ways>
    static CK_KERNELS_DEVICE index_t fold(Binary op, R* totals, index_t count) {
        const index_t left = count / Ways;
        CK_KERNELS_NO_UNROLL
        for (index_t i = ck_kernels::thread_id(); i < left; i += threads) {
            const uint32_t place = place_of_total(i);
            R total = totals[place];
            CK_KERNELS_UNROLL
            for (int way = 1; way < Ways; ++way)
                total = apply(op, total, totals[place ^ place_of_total(way * left)]);
            totals[place] = total;
        }
        return left;
    }

    // As Walk::first, but by multiplying. AMD's compiler would otherwise keep a mask for each bit of the
    // thread's number from the kernel's start, and spill scalar registers.
    static CK_KERNELS_DEVICE Step first_output(const Walk& walk, uint32_t overhang) {
        Step sum{0, overhang, 0};
        CK_KERNELS_UNROLL
        for (int bit = 0; bit < thread_bits; ++bit) {
            const uint32_t set = ck_kernels::thread_id() >> bit & 1;
            sum.offset += set * walk.thread[bit].offset;
            sum.position += set * walk.thread[bit].position;
            sum.place ^= set * walk.thread[bit].place;
        }
        return sum;
    }

    static CK_KERNELS_DEVICE void write(const Argument& argument, index_t tile, index_t split,
                                        const R* totals) {
        const Corner corner = argument.kept.corner(tile, D);
        const Step first = first_output(argument.walk_d, corner.overhang);
        const T* c = nullptr;
        Step first_in_c{};
        if (argument.beta != 0) {
            c = argument.c + argument.kept.corner(tile, C).offset;
            first_in_c = first_output(argument.walk_c, 0);
        }

        CK_KERNELS_NO_UNROLL
        for (index_t own = 0; own * threads < argument.outputs; ++own) {
            const Step step = advance<lane_bits<In>>(first, argument.walk_d.own, own);
            if (!argument.walk_d.inside(step)) continue;
            const R total = at<const R>(totals, step.place);
            if (argument.partials) {
                at<R>(argument.partials + split * argument.split_stride + corner.offset, step.offset) = total;
                continue;
            }
            R result = argument.alpha * total;
            if (argument.beta != 0) {
                const Step in_c = advance<lane_bits<In>>(first_in_c, argument.walk_c.own, own);
                R addend[] = {to_sum(at<const T>(c, in_c.offset))};
                transform(argument.unary_c, addend);
                result += argument.beta * addend[0];
            }
            at<T>(argument.d + corner.offset, step.offset) = from_sum<T>(result);
        }
    }
};

} // namespace ck_tensor::tiled
