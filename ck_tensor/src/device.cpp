#include "device.hpp"

#include <chrono>
#include <cstdlib>
#include <cstring>

#include "ck_kernels/core/portability.hpp"
#include "log.hpp"

namespace ck_tensor {

constexpr int filler = 0x3c;

#if defined(CK_KERNELS_CPU)

DeviceMemory allocate_scratch(size_t bytes) {
    void* memory = nullptr;
    if (posix_memalign(&memory, CK_TENSOR_WORKSPACE_ALIGNMENT, bytes) == 0)
        std::memset(memory, filler, bytes);
    return {memory, std::free};
}

double milliseconds(const std::function<void()>& queue) {
    const auto start = std::chrono::steady_clock::now();
    queue();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

#else

namespace {

void require(CK_KERNELS_RUNTIME(Error_t) error) {
    const ck_kernels::Status status = ck_kernels::status_of(error);
    if (!status.ok()) fail(CK_TENSOR_DEVICE_ERROR, "timing the candidates: %s", status.reason());
}

struct Event {
    CK_KERNELS_RUNTIME(Event_t) event;

    Event() { require(CK_KERNELS_RUNTIME(EventCreate)(&event)); }
    Event(const Event&) = delete;
    ~Event() { static_cast<void>(CK_KERNELS_RUNTIME(EventDestroy)(event)); }
};

} // namespace

DeviceMemory allocate_scratch(size_t bytes) {
    DeviceMemory memory(nullptr, [](void* data) { static_cast<void>(CK_KERNELS_RUNTIME(Free)(data)); });
    void* data = nullptr;
    const auto error = CK_KERNELS_RUNTIME(Malloc)(&data, bytes);
    if (error == CK_KERNELS_RUNTIME(ErrorMemoryAllocation)) {
        // The caller's next check of the last error must not find this one.
        static_cast<void>(CK_KERNELS_RUNTIME(GetLastError)());
        return memory;
    }
    require(error);
    memory.reset(data);
    require(CK_KERNELS_RUNTIME(Memset)(data, filler, bytes));
    return memory;
}

double milliseconds(const std::function<void()>& queue) {
    const Event start, end;
    require(CK_KERNELS_RUNTIME(EventRecord)(start.event, nullptr));
    queue();
    require(CK_KERNELS_RUNTIME(EventRecord)(end.event, nullptr));
    require(CK_KERNELS_RUNTIME(EventSynchronize)(end.event));
    float elapsed = 0;
    require(CK_KERNELS_RUNTIME(EventElapsedTime)(&elapsed, start.event, end.event));
    return elapsed;
}

#endif

} // namespace ck_tensor
