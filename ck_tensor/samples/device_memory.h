// hipMalloc, hipMemcpy and hipFree, under names that the emulator and NVIDIA builds have too.
// A failure ends the program.
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Aligned to 256 bytes.
void* device_allocate(size_t bytes);
void device_free(void* device, size_t bytes);

// New memory, with a copy of the host's.
void* to_device(const void* host, size_t bytes);

// Waits for the default stream.
void to_host(void* host, const void* device, size_t bytes);

#ifdef __cplusplus
}
#endif
