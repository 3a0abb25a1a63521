#include "../lists.hpp"

namespace ck_tensor::contraction {

Kernels<Contraction> complex_f32_kernels() {
    return list<Tiled<Complex<float>, SmallTileOf<Complex<float>>>>();
}

} // namespace ck_tensor::contraction
