// Everything that a kernel needs from its platform: HIP, or the CPU emulator where CK_KERNELS_CPU is defined.
//
// A kernel is a type with `Argument`, `threads` and `static void run(const Argument&)`.
// Grids and workgroups have one dimension.
#pragma once

#include "ck_kernels/core/status.hpp"
#include "ck_kernels/core/types.hpp"

#if defined(CK_KERNELS_CPU)

#define CK_KERNELS_DEVICE inline
// The emulator runs one workgroup at a time, so one static copy serves as its LDS.
#define CK_KERNELS_LDS static
#define CK_KERNELS_UNROLL
#define CK_KERNELS_NO_UNROLL

namespace ck_kernels {

index_t thread_id();
index_t workgroup_id();
void workgroup_barrier();
Status emulate_grid(index_t workgroups, index_t threads, void (*body)(const void*), const void* argument);

// Emulated threads switch only at barriers, so a plain addition is atomic.
inline void atomic_add(float* address, float value) { *address += value; }

template <typename Kernel>
Status launch(index_t workgroups, typename Kernel::Argument argument, Stream) {
    const auto body = [](const void* erased) {
        Kernel::run(*static_cast<const typename Kernel::Argument*>(erased));
    };
    return emulate_grid(workgroups, Kernel::threads, body, &argument);
}

} // namespace ck_kernels

#elif CK_KERNELS_STUB

// A host-only stub never runs a kernel, but plain C++ must still be able to read one.
#define CK_KERNELS_DEVICE inline
#define CK_KERNELS_LDS static
#define CK_KERNELS_UNROLL
#define CK_KERNELS_NO_UNROLL

namespace ck_kernels {

index_t thread_id();
index_t workgroup_id();
void workgroup_barrier();
void atomic_add(float* address, float value);

template <typename Kernel>
Status launch(index_t, typename Kernel::Argument, Stream) {
    return check_supported();
}

} // namespace ck_kernels

#else

#include <hip/hip_runtime.h>

#define CK_KERNELS_DEVICE __device__ __forceinline__
#define CK_KERNELS_LDS __shared__
#define CK_KERNELS_UNROLL _Pragma("unroll")
#define CK_KERNELS_NO_UNROLL _Pragma("nounroll")

namespace ck_kernels {

CK_KERNELS_DEVICE index_t thread_id() { return static_cast<index_t>(threadIdx.x); }
CK_KERNELS_DEVICE index_t workgroup_id() { return static_cast<index_t>(blockIdx.x); }
CK_KERNELS_DEVICE void workgroup_barrier() { __syncthreads(); }
CK_KERNELS_DEVICE void atomic_add(float* address, float value) { atomicAdd(address, value); }

template <typename Kernel>
__global__ void __launch_bounds__(Kernel::threads) kernel_entry(typename Kernel::Argument argument) {
    Kernel::run(argument);
}

// Queues the kernel on `stream` and returns without waiting for it.
template <typename Kernel>
Status launch(index_t workgroups, typename Kernel::Argument argument, Stream stream) {
    void* arguments[] = {&argument};
    const hipError_t error = hipLaunchKernel(reinterpret_cast<const void*>(&kernel_entry<Kernel>),
                                             dim3(workgroups), dim3(Kernel::threads), arguments, 0, stream);
    return error == hipSuccess ? Status::success() : Status::failure(hipGetErrorString(error));
}

} // namespace ck_kernels

#endif
