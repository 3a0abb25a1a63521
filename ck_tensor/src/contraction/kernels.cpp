#include "lists.hpp"

namespace ck_tensor {

Kernels<Contraction> contraction_kernels(Type type) {
    using namespace contraction;
#if CK_TENSOR_FULL_SET
    switch (type) {
    case Type::F16:
        return f16_kernels();
    case Type::BF16:
        return bf16_kernels();
    case Type::F32:
        return join(small_tile_kernels<float>(), large_f32_kernels());
    case Type::F64:
        return f64_kernels();
    case Type::ComplexF32:
        return complex_f32_kernels();
    case Type::ComplexF64:
        return complex_f64_kernels();
    }
#else
    if (type == Type::F32) return small_tile_kernels<float>();
#endif
    return {};
}

} // namespace ck_tensor
