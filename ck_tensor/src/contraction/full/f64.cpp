#include "../lists.hpp"

namespace ck_tensor::contraction {

Kernels<Contraction> f64_kernels() {
    using Tile = SmallTileOf<double>;
    return list<Tiled<double, Tile>, Tiled<double, Tile, AnyOperator>>();
}

} // namespace ck_tensor::contraction
