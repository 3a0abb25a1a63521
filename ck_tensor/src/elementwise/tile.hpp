// The host's side of walk.hpp: it shapes a tile bit by bit, and works out each tensor's steps.
#pragma once

#include <vector>

#include "ck_kernels/tensor/size_check.hpp"
#include "walk.hpp"

namespace ck_tensor::tiled {

// Stands for 2^level elements along a mode.
struct Bit {
    size_t mode;
    int level;
    uint32_t place;
};

using Bits = std::vector<Bit>;

// The modes from `first` up to `end`.
struct Range {
    size_t first, end;
};

// Stable, and quick to compile. The lists have a dozen items.
template <typename Item, typename Key>
void sort_by(std::vector<Item>& items, Key key) {
    for (size_t i = 1; i < items.size(); ++i) {
        for (size_t j = i; j > 0 && key(items[j]) < key(items[j - 1]); --j) std::swap(items[j], items[j - 1]);
    }
}

inline bool holds_packets(const void* data) {
    return reinterpret_cast<uintptr_t>(data) % alignof(Packet) == 0;
}

class Tile {
public:
    // How much each tensor's order counts when the tile grows. 0 leaves the tensor out.
    using Weights = std::array<double, 4>;

    // It starts as one element. A last mode of length 1 takes the bits that no other can use.
    Tile(const Modes& modes, size_t element_bytes) {
        room_.fill(UINT32_MAX / element_bytes);
        sides_.reserve(modes.size() + 1);
        for (const Mode& mode : modes) sides_.push_back({mode, 0});
        sides_.push_back({{1, {}}, 0});
    }

    const Bits& bits() const { return bits_; }

    // Doubles the tile where that lengthens the shortest run of adjacent elements in any tensor.
    // False if no mode of the range has room.
    bool grow(Range range, const Weights& weights) {
        size_t best = range.end;
        double least = 0;
        for (size_t mode = range.first; mode < range.end; ++mode) {
            const Side& side = sides_[mode];
            if (!has_room(side)) continue;
            // With an odd number of tiles, doubling leaves more threads outside the tensor. The power makes
            // a third more threads as bad as runs that are ten times shorter.
            const double waste = 1 + static_cast<double>(side.tiles() % 2) / side.tiles();
            const double price = side.reach(weights) * (waste > 1 ? pow(waste, 8) : 1);
            if (best == range.end || price < least) best = mode, least = price;
        }
        if (best != range.end) add_bit(best);
        return best != range.end;
    }

    void pad() { add_bit(sides_.size() - 1); }

    // Stops at 2^62.
    int64_t count(Range range) const {
        int64_t tiles = 1;
        for (size_t mode = range.first; mode < range.end; ++mode)
            tiles = ck_kernels::capped_product(tiles, sides_[mode].tiles());
        return tiles;
    }

    // Tiles that are near each other in memory get near numbers, so they share lines of the cache.
    Grid grid(Range range, const Weights& weights) const {
        Grid grid{static_cast<index_t>(count(range)), 0, 0, {}};
        std::vector<size_t> order;
        for (size_t mode = range.first; mode < range.end; ++mode) order.push_back(mode);
        sort_by(order, [&](size_t mode) { return sides_[mode].reach(weights); });
        for (const size_t mode : order) {
            const Side& side = sides_[mode];
            const uint32_t overhang = static_cast<uint32_t>((side.tiles() << side.bits) - side.mode.length)
                                      << field(mode);
            if (side.tiles() == 1) {
                grid.overhang += overhang;
                continue;
            }
            Grid::Axis& axis = grid.axes[grid.rank++];
            axis = {ck_kernels::Divisor::make(static_cast<index_t>(side.tiles())), overhang, {}};
            for (const Tensor tensor : {A, B, C, D}) axis.strides[tensor] = side.next_stride(tensor);
        }
        return grid;
    }

    // In the order of the tensor's strides. Bits that do not move in it come last.
    Bits sorted(Bits bits, Tensor tensor) const {
        sort_by(bits, [&](const Bit& bit) { return offset(bit, tensor) - 1; });
        return bits;
    }

    // Whether the first bits span a packet, and all other steps keep its alignment.
    bool has_packets(const Bits& order, Tensor tensor, int lane_bits) const {
        const int64_t lanes = int64_t{1} << lane_bits;
        for (int i = 0; i < static_cast<int>(order.size()); ++i) {
            const Bit& bit = order[i];
            const bool whole = sides_[bit.mode].mode.length % (2 << bit.level) == 0;
            if (i < lane_bits ? offset(bit, tensor) != 1u << i || !whole : offset(bit, tensor) % lanes != 0)
                return false;
        }
        for (const Side& side : sides_) {
            if (side.tiles() > 1 && side.next_stride(tensor) % lanes != 0) return false;
        }
        return true;
    }

    // Threads take the first bits of `order` after those of a packet. `packet_bits` is 0 for single elements.
    Walk walk(const Bits& order, Tensor tensor, uint32_t element_bytes, int packet_bits) const {
        Walk walk{};
        walk.packets = packet_bits > 0;
        for (int i = 0, own = 0; i < static_cast<int>(order.size()); ++i) {
            const Bit& bit = order[i];
            const bool of_thread = i >= packet_bits && i < packet_bits + thread_bits;
            const uint32_t first = 1u << field(bit.mode), position = first << bit.level;
            Step& step = of_thread ? walk.thread[i - packet_bits] : walk.own[own++];
            step = Step{offset(bit, tensor) * element_bytes, position, bit.place};
            // Any step into the padding leads outside, so its bits are their own guards.
            walk.guards |= bit.mode + 1 == sides_.size() ? position : first << sides_[bit.mode].bits;
        }
        return walk;
    }

private:
    struct Side {
        Mode mode;
        int bits;

        int64_t tiles() const { return ((mode.length - 1) >> bits) + 1; }
        int64_t next_stride(Tensor tensor) const { return mode.strides[tensor] << bits; }

        // The least distance from one tile to the next.
        double reach(const Weights& weights) const {
            double least = 1e30;
            for (const Tensor tensor : {A, B, C, D}) {
                if (weights[tensor] == 0 || mode.strides[tensor] == 0) continue;
                const double distance = static_cast<double>(next_stride(tensor)) / weights[tensor];
                if (distance < least) least = distance;
            }
            return least;
        }
    };

    // Offsets within a tile must fit in 32 bits. Only the corner has 64.
    bool has_room(const Side& side) const {
        bool room = side.tiles() > 1;
        for (const Tensor tensor : {A, B, C, D}) room = room && side.next_stride(tensor) <= room_[tensor];
        return room;
    }

    void add_bit(size_t mode) {
        for (const Tensor tensor : {A, B, C, D}) room_[tensor] -= sides_[mode].next_stride(tensor);
        bits_.push_back({mode, sides_[mode].bits++, 0});
    }

    uint32_t offset(const Bit& bit, Tensor tensor) const {
        return static_cast<uint32_t>(sides_[bit.mode].mode.strides[tensor] << bit.level);
    }

    // Where the mode's coordinate starts in a position.
    int field(size_t mode) const {
        int start = 0;
        for (size_t before = 0; before < mode; ++before) start += sides_[before].bits + 1;
        return start;
    }

    std::vector<Side> sides_;
    Bits bits_;
    std::array<int64_t, 4> room_; // How many more elements the tile may span in each tensor.
};

} // namespace ck_tensor::tiled
