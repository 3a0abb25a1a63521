// The log, and the way in which a failure becomes a status.
#pragma once

#include <string>

#include "ck_tensor/types.h"

namespace ck_tensor {

// Thrown anywhere below the API, and caught by `guarded`.
struct Failure {
    ck_tensor_status status;
    std::string reason;
};

[[noreturn]] __attribute__((format(printf, 2, 3))) void fail(ck_tensor_status status, const char* format,
                                                             ...);

// The message is put down to the API call that this thread is in.
__attribute__((format(printf, 2, 3))) void log(ck_tensor_log_level level, const char* format, ...) noexcept;

void set_log_level(ck_tensor_log_level level);
void set_log_sink(ck_tensor_log_sink sink, void* context);

ck_tensor_status guarded(const char* call, void (*body)(const void*), const void* argument) noexcept;

// Runs the body of an API call. Whatever it throws is logged, and returned as a status.
template <typename Body>
ck_tensor_status guarded(const char* call, const Body& body) noexcept {
    return guarded(
        call, [](const void* erased) { (*static_cast<const Body*>(erased))(); }, &body);
}

} // namespace ck_tensor
