#include "../lists.hpp"

namespace ck_tensor::contraction {

Kernels<Contraction> complex_f64_kernels() {
    // A larger tile's slices would not fit in LDS.
    return list<Tiled<Complex<double>, ck_kernels::BasicFmaTile<Complex<double>, 32, 32, 8, 4, 4>>>();
}

} // namespace ck_tensor::contraction
