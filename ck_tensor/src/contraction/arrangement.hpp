// Shows a contraction as a batched GEMM, by choosing the order of the modes in each group.
#pragma once

#include <algorithm>
#include <utility>

#include "../problems.hpp"
#include "ck_kernels/tensor/size_check.hpp"

namespace ck_tensor::contraction {

// Arranging may split one of a group's modes.
inline constexpr int max_arranged_modes = max_modes + 1;

// In each group, the first mode varies fastest.
struct Arrangement : Contraction {
    bool swapped = false;   // A and B have changed places, and so have m and n.
    bool a_along_k = false; // A is closest to contiguous in k, and not in m.
    bool b_along_k = false;
};

// It stops at 2^62.
inline int64_t count(const Modes& modes) {
    int64_t product = 1;
    for (const Mode& mode : modes) product = ck_kernels::capped_product(product, mode.length);
    return product;
}

// A stride of 0 reads one element again, which no order improves. It counts as the largest.
inline uint64_t distance(const Mode& mode, Tensor tensor) {
    return static_cast<uint64_t>(mode.strides[tensor]) - 1;
}

// The place of the mode in which the tensor is closest to contiguous. There must be one.
inline size_t fastest(const Modes& modes, Tensor tensor, size_t from = 0) {
    size_t best = from;
    for (size_t i = from; i < modes.size(); ++i) {
        if (distance(modes[i], tensor) < distance(modes[best], tensor)) best = i;
    }
    return best;
}

inline bool runs_along(Tensor tensor, const Modes& these, const Modes& those) {
    if (these.empty() || those.empty()) return !these.empty();
    return distance(these[fastest(these, tensor)], tensor) < distance(those[fastest(those, tensor)], tensor);
}

// Leaves a run of `length` of the first mode in its place, if that divides it. The rest goes third.
inline bool split_first(Modes& modes, int64_t length) {
    Mode rest = modes[0];
    if (rest.length % length != 0) return false;
    if (rest.length == length) return true;
    modes[0].length = length;
    rest.length /= length;
    for (int64_t& stride : rest.strides) stride *= length;
    modes.insert(modes.begin() + 2, rest);
    return true;
}

// Orders a group as it lies in `first`. If `second` is contiguous in another of its modes, that one comes
// after a short run of the first, so that a tile uses most of each cache line that it touches in either
// tensor.
inline void order(Modes& modes, Tensor first, Tensor second, bool second_runs_along, int64_t run) {
    for (size_t i = 0; i < modes.size(); ++i) std::swap(modes[i], modes[fastest(modes, first, i)]);
    const size_t other = second_runs_along ? fastest(modes, second) : 0;
    if (other == 0) return;
    std::rotate(modes.begin() + 1, modes.begin() + other, modes.begin() + other + 1);
    while (run >= ck_kernels::vector_width && !split_first(modes, run)) run /= 2;
}

inline Arrangement arrange(const Contraction& problem) {
    Arrangement p{problem};
    // A thread's vectors of D lie along n.
    p.swapped = runs_along(D, p.m, p.n);
    if (p.swapped) {
        std::swap(p.m, p.n);
        std::swap(p.a, p.b);
        for (Modes* group : {&p.batch, &p.m, &p.n, &p.k}) {
            for (Mode& mode : *group) std::swap(mode.strides[A], mode.strides[B]);
        }
    }
    p.a_along_k = !runs_along(A, p.m, p.k);
    p.b_along_k = runs_along(B, p.k, p.n);

    order(p.m, p.a_along_k ? D : A, D, false, 8);
    // Where B and D differ, the vectors go to the one of which a tile moves more.
    if (p.b_along_k || count(p.k) < 64)
        order(p.n, D, B, !p.b_along_k, 16);
    else
        order(p.n, B, D, true, 8);
    order(p.k, p.a_along_k ? A : B, B, p.b_along_k, 4);
    order(p.batch, D, D, false, 8);
    return p;
}

// Whether each aligned run of four columns is adjacent in the tensor, and aligned as the first is.
inline bool allows_vectors(Tensor tensor, const Modes& rows, const Modes& columns) {
    constexpr int64_t width = ck_kernels::vector_width;
    const auto aligned = [&](const Mode& mode) { return mode.strides[tensor] % width == 0; };
    return !columns.empty() && columns[0].strides[tensor] == 1 && columns[0].length % width == 0 &&
           std::all_of(columns.begin() + 1, columns.end(), aligned) &&
           std::all_of(rows.begin(), rows.end(), aligned);
}

} // namespace ck_tensor::contraction
