// The limits of each GPU family, against which a tile is checked at compile time.
#pragma once

#include "ck_kernels/core/types.hpp"

namespace ck_kernels::arch {

// `lds_bytes` is what one workgroup can have, and `registers` the vector registers that one thread can.
// A SIMD has `registers_per_simd` of them for each lane, to share among its waves.
template <index_t WaveSize, size_t LdsKiB, index_t Registers, index_t RegistersPerSimd>
struct Limits {
    static constexpr index_t wave_size = WaveSize;
    static constexpr index_t max_workgroup_size = 1024;
    static constexpr size_t lds_bytes = LdsKiB * 1024;
    static constexpr index_t registers = Registers;
    static constexpr index_t registers_per_simd = RegistersPerSimd;
};

// Each has the least of its family: gfx90a and gfx942, for example, have twice the registers of gfx900.
struct Gfx9 : Limits<64, 64, 256, 256> {};
struct Gfx950 : Limits<64, 160, 512, 512> {};
struct Gfx10 : Limits<32, 64, 256, 1024> {};
struct Gfx11 : Limits<32, 64, 256, 1024> {};
struct Gfx12 : Limits<32, 64, 256, 1024> {};

// The family that this pass compiles for. The host's pass, and other platforms, take the tightest.
#if defined(__gfx950__)
using Current = Gfx950;
#elif defined(__GFX12__)
using Current = Gfx12;
#elif defined(__GFX11__) || defined(__gfx1100__) || defined(__gfx1101__) || defined(__gfx1102__)
using Current = Gfx11;
#elif defined(__GFX10__) || defined(__gfx1010__) || defined(__gfx1030__) || defined(__gfx1031__)
using Current = Gfx10;
#else
using Current = Gfx9;
#endif

// Whether a workgroup is made of whole waves and stays within the family's limits.
template <typename Arch>
CK_KERNELS_HOST_DEVICE constexpr bool fits(index_t threads, size_t lds_bytes, index_t registers) {
    // A workgroup's waves are spread over four SIMDs.
    const index_t waves_per_simd = ceil_div(threads, 4 * Arch::wave_size);
    return threads % Arch::wave_size == 0 && threads <= Arch::max_workgroup_size &&
           lds_bytes <= Arch::lds_bytes && registers <= Arch::registers &&
           registers * waves_per_simd <= Arch::registers_per_simd;
}

} // namespace ck_kernels::arch
