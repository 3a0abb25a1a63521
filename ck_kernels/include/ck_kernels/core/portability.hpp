// Everything that a kernel needs from its platform: HIP, CUDA, or plain C++ for the emulator and the stub.
//
// A kernel is a type with `Argument`, `threads`, `resident` and `static void run(const Argument&)`.
// `resident` is how many workgroups should fit on a compute unit together. Grids have one dimension.
#pragma once

#include "ck_kernels/core/convert.hpp"
#include "ck_kernels/core/status.hpp"

#if defined(CK_KERNELS_CPU) || CK_KERNELS_STUB

#define CK_KERNELS_DEVICE inline
#define CK_KERNELS_OUT_OF_LINE inline
// The emulator runs one workgroup at a time, so one static copy serves as its LDS.
#define CK_KERNELS_LDS static
#define CK_KERNELS_UNROLL
#define CK_KERNELS_UNROLL_BY_4
#define CK_KERNELS_NO_UNROLL
#define CK_KERNELS_MFMA 1

namespace ck_kernels {

// The emulator defines these. A stub launches nothing, and so never needs them.
index_t thread_id();
index_t workgroup_id();
void workgroup_barrier();
uint32_t read_first_lane(uint32_t word);
Status emulate_grid(index_t workgroups, index_t threads, void (*body)(const void*), const void* argument);
// One 16 x 16 matrix instruction, in which each lane holds `count` values of A and of B.
void emulate_mfma(const float* a, const float* b, index_t count, Vector<float>& sum);

// Emulated threads switch only where they wait for each other, so a plain addition is atomic.
inline void atomic_add(float* address, float value) { *address += value; }
inline float widen(half_t value) { return to_float(value); }
inline half_t narrow(float value) { return from_float<half_t>(value); }
inline bool device_has_matrix_cores() { return true; }

template <index_t Count, typename T>
void mfma_16x16(const T* a, const T* b, Vector<float>& sum) {
    float wide[2][Count];
    for (index_t i = 0; i < Count; ++i) wide[0][i] = to_float(a[i]), wide[1][i] = to_float(b[i]);
    emulate_mfma(wide[0], wide[1], Count, sum);
}

template <typename Kernel>
Status launch([[maybe_unused]] index_t workgroups, [[maybe_unused]] typename Kernel::Argument argument,
              Stream) {
#if defined(CK_KERNELS_CPU)
    const auto body = [](const void* erased) {
        Kernel::run(*static_cast<const typename Kernel::Argument*>(erased));
    };
    return emulate_grid(workgroups, Kernel::threads, body, &argument);
#else
    return check_supported();
#endif
}

} // namespace ck_kernels

#else

#if CK_KERNELS_NVIDIA
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#define CK_KERNELS_RUNTIME(name) cuda##name
#define CK_KERNELS_BOUNDS(threads, resident) __launch_bounds__(threads, resident)
#else
#include <hip/hip_runtime.h>
#include <string.h>
#define CK_KERNELS_RUNTIME(name) hip##name
// Given a second bound, the AMD compiler would spill registers to meet it.
#define CK_KERNELS_BOUNDS(threads, resident) __launch_bounds__(threads)
#endif

#define CK_KERNELS_DEVICE __device__ __forceinline__
#define CK_KERNELS_OUT_OF_LINE __device__ __attribute__((noinline)) inline
#define CK_KERNELS_LDS __shared__
#define CK_KERNELS_UNROLL _Pragma("unroll")
#define CK_KERNELS_UNROLL_BY_4 _Pragma("unroll 4")
#define CK_KERNELS_NO_UNROLL _Pragma("unroll 1")

// This must hold for all code that can load on a GPU which device_has_matrix_cores() accepts, or the kernel
// would write zeros. gfx942 loads code for gfx9-4-generic too.
#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx9_4_generic__)
#define CK_KERNELS_MFMA 1
#else
#define CK_KERNELS_MFMA 0
#endif

namespace ck_kernels {

CK_KERNELS_DEVICE index_t thread_id() { return static_cast<index_t>(threadIdx.x); }
CK_KERNELS_DEVICE index_t workgroup_id() { return static_cast<index_t>(blockIdx.x); }
CK_KERNELS_DEVICE void atomic_add(float* address, float value) { atomicAdd(address, value); }

#if CK_KERNELS_NVIDIA
CK_KERNELS_DEVICE void workgroup_barrier() { __syncthreads(); }
CK_KERNELS_DEVICE uint32_t read_first_lane(uint32_t word) { return __shfl_sync(~0u, word, 0); }
CK_KERNELS_DEVICE float widen(half_t value) { return __half2float(__ushort_as_half(value.bits)); }
CK_KERNELS_DEVICE half_t narrow(float value) { return {__half_as_ushort(__float2half_rn(value))}; }
inline bool device_has_matrix_cores() { return false; }
#else
// What __syncthreads() does. HIP 5's calls a function that newer device libraries no longer have.
CK_KERNELS_DEVICE void workgroup_barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

CK_KERNELS_DEVICE uint32_t read_first_lane(uint32_t word) { return __builtin_amdgcn_readfirstlane(word); }
CK_KERNELS_DEVICE float widen(half_t value) { return bit_cast<_Float16>(value); }
CK_KERNELS_DEVICE half_t narrow(float value) { return bit_cast<half_t>(static_cast<_Float16>(value)); }

inline bool device_has_matrix_cores() {
    // Asking for a device's properties takes longer than many a kernel.
    thread_local int asked = -1;
    thread_local bool answer = false;
    int device = 0;
    if (hipGetDevice(&device) != hipSuccess) return false;
    if (device != asked) {
        hipDeviceProp_t properties;
        if (hipGetDeviceProperties(&properties, device) != hipSuccess) return false;
        const auto is = [&](const char* name) { return strncmp(properties.gcnArchName, name, 6) == 0; };
        asked = device;
        answer = is("gfx908") || is("gfx90a") || is("gfx942");
    }
    return answer;
}
#endif

template <index_t Count, typename T>
CK_KERNELS_DEVICE void mfma_16x16([[maybe_unused]] const T* a, [[maybe_unused]] const T* b,
                                  [[maybe_unused]] Vector<float>& sum) {
#if CK_KERNELS_MFMA
    using Floats = float __attribute__((ext_vector_type(4)));
    Floats d = bit_cast<Floats>(sum);
    if constexpr (__is_same(T, float)) {
        d = __builtin_amdgcn_mfma_f32_16x16x4f32(*a, *b, d, 0, 0, 0);
    } else {
        using Bits = short __attribute__((ext_vector_type(Count)));
        using Halves = _Float16 __attribute__((ext_vector_type(Count)));
        Bits x, y;
        __builtin_memcpy(&x, a, sizeof x);
        __builtin_memcpy(&y, b, sizeof y);
        if constexpr (__is_same(T, half_t)) {
            d = __builtin_amdgcn_mfma_f32_16x16x16f16(bit_cast<Halves>(x), bit_cast<Halves>(y), d, 0, 0, 0);
        } else if constexpr (Count == 2) {
            d = __builtin_amdgcn_mfma_f32_16x16x8bf16(x, y, d, 0, 0, 0);
        } else {
            d = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(x, y, d, 0, 0, 0);
        }
    }
    sum = bit_cast<Vector<float>>(d);
#endif
}

template <typename Kernel>
__global__ void CK_KERNELS_BOUNDS(Kernel::threads, Kernel::resident)
    kernel_entry(typename Kernel::Argument argument) {
    Kernel::run(argument);
}

inline Status status_of(CK_KERNELS_RUNTIME(Error_t) error) {
    return error == CK_KERNELS_RUNTIME(Success) ? Status::success()
                                                : Status::failure(CK_KERNELS_RUNTIME(GetErrorString)(error));
}

// Queues the kernel on `stream` and returns without waiting for it.
template <typename Kernel>
Status launch(index_t workgroups, typename Kernel::Argument argument, Stream stream) {
    void* arguments[] = {&argument};
    const auto entry = reinterpret_cast<const void*>(&kernel_entry<Kernel>);
    return status_of(CK_KERNELS_RUNTIME(LaunchKernel)(entry, dim3(workgroups), dim3(Kernel::threads),
                                                      arguments, 0, stream));
}

} // namespace ck_kernels

#endif
