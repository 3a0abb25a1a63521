// How a workgroup walks over a tile of a tensor. Element-wise operations and reductions share this.
//
// A tile's length in each mode is a power of two. So each bit of an element's number stands for a fixed step
// along one mode, and the steps of its set bits add up to its offset. That needs no division, and each tensor
// can take the bits in the order of its own strides. The host works out the steps, in tile.hpp.
#pragma once

#include <type_traits>

#include "ck_kernels/core/arithmetic.hpp"
#include "ck_kernels/tensor/transforms.hpp"
#include "operators.hpp"

namespace ck_tensor::tiled {

using ck_kernels::from_sum;
using ck_kernels::index_t;
using ck_kernels::sum_t;
using ck_kernels::to_sum;

CK_KERNELS_HOST_DEVICE constexpr int bits_of(size_t power_of_two) {
    return power_of_two > 1 ? 1 + bits_of(power_of_two / 2) : 0;
}

inline constexpr int thread_bits = 8;
inline constexpr int workgroup_size = 1 << thread_bits;

// What one load or store moves. As words, 16-bit elements stay two to a register.
struct __attribute__((aligned(16), may_alias)) Packet {
    uint32_t words[4];
};

template <typename T>
inline constexpr int lanes = sizeof(Packet) / sizeof(T);
template <typename T>
inline constexpr int lane_bits = bits_of(lanes<T>);

template <typename T>
struct Lanes {
    T at[lanes<T>];
};

struct Step {
    uint32_t offset;   // In the tensor: bytes from the tile's corner.
    uint32_t position; // The coordinates in the tile, each in a field with a guard bit above it.
    uint32_t place; // In LDS: bytes too. Places combine by exclusive or, so they can spread over the banks.
};

// GPUs add a 32-bit count of bytes to an address more cheaply than they index an array.
template <typename Item, typename Base>
CK_KERNELS_DEVICE Item& at(Base* base, uint32_t bytes) {
    using Byte = std::conditional_t<std::is_const_v<Base>, const char, char>;
    return *reinterpret_cast<Item*>(reinterpret_cast<Byte*>(base) + bytes);
}

// `from`, moved by the step of each bit that is set in `number`.
template <int Bits>
CK_KERNELS_DEVICE Step advance(Step from, const Step* steps, uint32_t number) {
    CK_KERNELS_UNROLL
    for (int bit = Bits - 1; bit >= 0; --bit) {
        const Step step = steps[bit];
        const uint32_t set = number >> bit & 1;
        if (set) from = {from.offset + step.offset, from.position + step.position, from.place ^ step.place};
    }
    return from;
}

// One tensor's steps: for the bits of a thread's number, and for those of its own elements' numbers.
struct Walk {
    Step thread[thread_bits];
    Step own[5];
    uint32_t guards;
    bool packets; // Whether a thread's elements lie in aligned packets, each wholly inside or outside.

    // An overhang is how far a tile sticks out of the tensor, as a position. Added to the position of an
    // element that is outside, it carries into a guard bit.
    CK_KERNELS_DEVICE Step first(uint32_t overhang) const {
        return advance<thread_bits>({0, overhang, 0}, thread, ck_kernels::thread_id());
    }

    CK_KERNELS_DEVICE bool inside(const Step& step) const { return (step.position & guards) == 0; }
};

struct Corner {
    int64_t offset;
    uint32_t overhang;
};

// The tiles that cover some modes.
struct Grid {
    struct Axis {
        ck_kernels::Divisor tiles;
        uint32_t last_overhang;
        int64_t strides[4];
    };

    index_t tiles;
    int rank;
    uint32_t overhang; // In the modes that one tile covers. Those have no axis.
    Axis axes[max_modes];

    CK_KERNELS_DEVICE Corner corner(index_t tile, int tensor) const {
        Corner corner{0, overhang};
        CK_KERNELS_NO_UNROLL
        for (int i = 0; i < rank; ++i) {
            const Axis& axis = axes[i];
            const index_t rest = axis.tiles.divide(tile), at = tile - rest * axis.tiles.value;
            corner.offset += static_cast<uint32_t>(at) * axis.strides[tensor];
            corner.overhang += at == axis.tiles.value - 1 ? axis.last_overhang : 0;
            tile = rest;
        }
        return corner;
    }
};

// Reads a thread's elements. `inside(step, start, i)` tells whether it needs the one numbered start + i. If
// not it reads the corner, so that no branch keeps the loads from being in flight together.
template <typename T, int Count, typename Inside>
CK_KERNELS_DEVICE void load(const T* corner, const Walk& walk, const Step& first, Inside inside,
                            Packet (&packets)[Count]) {
    constexpr int own_bits = lane_bits<T> + bits_of(Count);
    if (walk.packets) {
        CK_KERNELS_UNROLL
        for (int p = 0; p < Count; ++p) {
            const Step step = advance<own_bits>(first, walk.own, p * lanes<T>);
            packets[p] = at<const Packet>(corner, inside(step, 0, p * lanes<T>) ? step.offset : 0);
        }
        return;
    }
    // More single elements at a time would need too many registers.
    constexpr int most = 16;
    constexpr int batch = most / lanes<T> < Count ? most / lanes<T> : Count;
    constexpr int batch_bits = lane_bits<T> + bits_of(batch);
    CK_KERNELS_NO_UNROLL
    for (int turn = 0; turn < Count / batch; ++turn) {
        const Step start = advance<own_bits - batch_bits>(first, walk.own + batch_bits, turn);
        CK_KERNELS_UNROLL
        for (int p = batch; p < Count; ++p) packets[p - batch] = packets[p];
        CK_KERNELS_UNROLL
        for (int p = 0; p < batch; ++p) {
            Lanes<T> elements;
            CK_KERNELS_UNROLL
            for (int lane = 0; lane < lanes<T>; ++lane) {
                const int number = p * lanes<T> + lane;
                const Step step = advance<batch_bits>(start, walk.own, number);
                const bool wanted = inside(step, turn << batch_bits, number);
                elements.at[lane] = at<const T>(corner, wanted ? step.offset : 0);
            }
            packets[Count - batch + p] = ck_kernels::bit_cast<Packet>(elements);
        }
    }
}

template <Unary Op, typename R, int Count>
CK_KERNELS_DEVICE void transform(R (&values)[Count]) {
    CK_KERNELS_UNROLL
    for (R& value : values) value = apply(Op, value);
}

// values = op(values). The cheap operators are chosen once for all of them.
template <typename R, int Count>
CK_KERNELS_DEVICE void transform(Unary op, R (&values)[Count]) {
    if (op == Unary::Identity) return;
    if (op == Unary::Negate) return transform<Unary::Negate>(values);
    if (op == Unary::Abs) return transform<Unary::Abs>(values);
    if (op == Unary::Relu) return transform<Unary::Relu>(values);
    if constexpr (std::is_same_v<R, float>) {
        apply_to_all(op, values);
    } else {
        CK_KERNELS_UNROLL
        for (R& value : values) value = apply_out_of_line(op, value);
    }
}

template <typename T>
CK_KERNELS_DEVICE void unpack(const Packet& packet, Unary op, sum_t<T> (&values)[lanes<T>]) {
    const auto elements = ck_kernels::bit_cast<Lanes<T>>(packet);
    CK_KERNELS_UNROLL
    for (int lane = 0; lane < lanes<T>; ++lane) values[lane] = to_sum(elements.at[lane]);
    transform(op, values);
}

template <Binary Op, typename R, int Count>
CK_KERNELS_DEVICE void combine(R (&left)[Count], const R (&right)[Count]) {
    CK_KERNELS_UNROLL
    for (int i = 0; i < Count; ++i) left[i] = apply(Op, left[i], right[i]);
}

// left = op(left, right), with one choice of the operator for all the values.
template <typename R, int Count>
CK_KERNELS_DEVICE void combine(Binary op, R (&left)[Count], const R (&right)[Count]) {
    switch (op) {
    case Binary::Add:
        return combine<Binary::Add>(left, right);
    case Binary::Multiply:
        return combine<Binary::Multiply>(left, right);
    case Binary::Min:
        return combine<Binary::Min>(left, right);
    case Binary::Max:
        return combine<Binary::Max>(left, right);
    }
}

} // namespace ck_tensor::tiled
