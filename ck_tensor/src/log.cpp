#include "log.hpp"

#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <new>
#include <utility>

namespace ck_tensor {
namespace {

// A message has a buffer on the stack, so that running out of memory can be logged too.
constexpr size_t message_bytes = 1024;

std::atomic<ck_tensor_log_level> log_level{CK_TENSOR_LOG_ERROR};
std::recursive_mutex sink_mutex; // A sink may call the API.
ck_tensor_log_sink log_sink = nullptr;
void* sink_context = nullptr;
thread_local const char* current_call = "";

} // namespace

void fail(ck_tensor_status status, const char* format, ...) {
    char reason[message_bytes];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    throw Failure{status, reason};
}

void log(ck_tensor_log_level level, const char* format, ...) noexcept {
    if (level > log_level) return;
    char message[message_bytes];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    try {
        const std::lock_guard lock(sink_mutex);
        if (log_sink)
            log_sink(level, current_call, message, sink_context);
        else
            std::fprintf(stderr, "%s: %s\n", current_call, message);
    } catch (...) {
        // A C++ sink threw, and there is nowhere left to say so.
    }
}

void set_log_level(ck_tensor_log_level level) { log_level = level; }

void set_log_sink(ck_tensor_log_sink sink, void* context) {
    const std::lock_guard lock(sink_mutex);
    log_sink = sink;
    sink_context = context;
}

ck_tensor_status guarded(const char* call, void (*body)(const void*), const void* argument) noexcept {
    const char* outer_call = std::exchange(current_call, call);
    ck_tensor_status status = CK_TENSOR_SUCCESS;
    const auto report = [&](ck_tensor_status found, const char* reason) {
        status = found;
        log(CK_TENSOR_LOG_ERROR, "%s", reason);
    };
    try {
        body(argument);
    } catch (const Failure& failure) {
        report(failure.status, failure.reason.c_str());
    } catch (const std::bad_alloc&) {
        report(CK_TENSOR_OUT_OF_MEMORY, "the host is out of memory");
    } catch (const std::exception& error) {
        report(CK_TENSOR_INTERNAL_ERROR, error.what());
    } catch (...) {
        report(CK_TENSOR_INTERNAL_ERROR, "an unknown exception was thrown");
    }
    current_call = outer_call;
    return status;
}

} // namespace ck_tensor
