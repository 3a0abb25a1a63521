#include "../lists.hpp"

namespace ck_tensor::contraction {

Kernels<Contraction> bf16_kernels() {
    return join(small_tile_kernels<ck_kernels::bf16_t>(), large_tile_kernels<ck_kernels::bf16_t>());
}

} // namespace ck_tensor::contraction
