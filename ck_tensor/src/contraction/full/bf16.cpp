#include "../lists.hpp"

namespace ck_tensor::contraction {

Kernels<Contraction> bf16_kernels() {
    using T = ck_kernels::bf16_t;
    return join(small_tile_kernels<T>(), list<Tiled<T, ck_kernels::BiggestTile>>());
}

} // namespace ck_tensor::contraction
