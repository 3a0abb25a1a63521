#include "../lists.hpp"

namespace ck_tensor::contraction {

Kernels<Contraction> large_f32_kernels() { return large_tile_kernels<float>(); }

} // namespace ck_tensor::contraction
