// Controls of the CPU emulator, for tests and the profiler.
#pragma once

#include "ck_kernels/core/types.hpp"

namespace ck_kernels::emulator {

// From now on a launch runs only its last `count` workgroups, so a test can visit the far end of a huge
// tensor.
void run_only_last_workgroups(index_t count);

// Zeros that take memory only once written, and end at an unreadable page: an access past the end is a crash.
// Null if there is no room.
void* allocate(size_t bytes);
void release(void* memory, size_t bytes);

} // namespace ck_kernels::emulator
