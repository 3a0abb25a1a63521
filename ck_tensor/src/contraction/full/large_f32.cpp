#include "../lists.hpp"

namespace ck_tensor::contraction {

Kernels<Contraction> large_f32_kernels() {
    using Tile = ck_kernels::BiggestTile;
    return list<Tiled<float, Tile>, BatchedGemm<float, Tile>>();
}

} // namespace ck_tensor::contraction
