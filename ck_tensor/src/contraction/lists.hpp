// The kernels of each type. Each list is compiled in a file of its own, so that they build side by side.
#pragma once

#include <tuple>

#include "batched_gemm.hpp"
#include "tiled.hpp"

namespace ck_tensor::contraction {

template <typename... Each>
Kernels<Contraction> list() {
    static const std::tuple<Each...> kernels;
    return {&std::get<Each>(kernels)...};
}

template <typename Value>
using SmallTileOf = ck_kernels::BasicFmaTile<Value, 64, 64, 16, 4, 4>;

template <typename T>
Kernels<Contraction> small_tile_kernels() {
    using Tile = ck_kernels::SmallTile;
    return list<Tiled<T, Tile>, Tiled<T, Tile, AnyOperator>, BatchedGemm<T, Tile>>();
}

inline Kernels<Contraction> join(Kernels<Contraction> first, const Kernels<Contraction>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

// These are in the full set only.
Kernels<Contraction> large_f32_kernels();
Kernels<Contraction> f16_kernels();
Kernels<Contraction> bf16_kernels();
Kernels<Contraction> f64_kernels();
Kernels<Contraction> complex_f32_kernels();
Kernels<Contraction> complex_f64_kernels();

} // namespace ck_tensor::contraction
