#include "device_memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ck_kernels/core/portability.hpp"
#if defined(CK_KERNELS_CPU)
#include "ck_kernels/emulator.hpp"
#endif

using namespace ck_kernels;

static void require(Status status) {
    if (status.ok()) return;
    fprintf(stderr, "device memory: %s\n", status.reason());
    exit(1);
}

#if defined(CK_KERNELS_CPU)

// The emulator's memory ends at an unreadable page, so its size decides its alignment.
static size_t rounded(size_t bytes) { return (bytes + 255) / 256 * 256; }

void* device_allocate(size_t bytes) {
    void* device = emulator::allocate(rounded(bytes));
    require(device ? Status::success() : Status::failure("there is no room"));
    return device;
}

void device_free(void* device, size_t bytes) { emulator::release(device, rounded(bytes)); }
void* to_device(const void* host, size_t bytes) { return memcpy(device_allocate(bytes), host, bytes); }
void to_host(void* host, const void* device, size_t bytes) { memcpy(host, device, bytes); }

#else

void* device_allocate(size_t bytes) {
    void* device = nullptr;
    require(status_of(CK_KERNELS_RUNTIME(Malloc)(&device, bytes)));
    return device;
}

void device_free(void* device, size_t) { require(status_of(CK_KERNELS_RUNTIME(Free)(device))); }

void* to_device(const void* host, size_t bytes) {
    void* device = device_allocate(bytes);
    require(
        status_of(CK_KERNELS_RUNTIME(Memcpy)(device, host, bytes, CK_KERNELS_RUNTIME(MemcpyHostToDevice))));
    return device;
}

void to_host(void* host, const void* device, size_t bytes) {
    require(
        status_of(CK_KERNELS_RUNTIME(Memcpy)(host, device, bytes, CK_KERNELS_RUNTIME(MemcpyDeviceToHost))));
}

#endif
