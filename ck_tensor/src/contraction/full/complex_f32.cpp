#include "../lists.hpp"

namespace ck_tensor::contraction {

Kernels<Contraction> complex_f32_kernels() {
    using T = Complex<float>;
    return list<Tiled<T, SmallTileOf<T>>, Tiled<T, LargeTileOf<T>>>();
}

} // namespace ck_tensor::contraction
