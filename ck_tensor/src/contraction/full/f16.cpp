#include "../lists.hpp"

namespace ck_tensor::contraction {

Kernels<Contraction> f16_kernels() {
    using T = ck_kernels::half_t;
    return join(small_tile_kernels<T>(), list<Tiled<T, ck_kernels::BiggestTile>>());
}

} // namespace ck_tensor::contraction
