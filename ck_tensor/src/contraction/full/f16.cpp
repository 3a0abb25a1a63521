#include "../lists.hpp"

namespace ck_tensor::contraction {

Kernels<Contraction> f16_kernels() {
    return join(small_tile_kernels<ck_kernels::half_t>(), large_tile_kernels<ck_kernels::half_t>());
}

} // namespace ck_tensor::contraction
