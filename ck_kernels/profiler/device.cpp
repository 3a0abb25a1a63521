#include "device.hpp"

#include <string.h>

#include <chrono>
#include <stdexcept>
#include <vector>

#include "ck_kernels/core/portability.hpp"
#if defined(CK_KERNELS_CPU)
#include "emulator.hpp"
#endif

namespace ck_kernels::profiler {
namespace {

constexpr index_t threads_in_workgroup = 64;

index_t workgroups_for(long_index_t size) {
#if defined(CK_KERNELS_CPU)
    constexpr long_index_t most = 2;
#else
    constexpr long_index_t most = 8192;
#endif
    const long_index_t needed = (size - 1) / threads_in_workgroup + 1;
    return static_cast<index_t>(needed < most ? needed : most);
}

// Calls work(index, thread) for each index below `size`.
template <typename Work>
struct ForEach {
    struct Argument {
        Work work;
        long_index_t size;
        index_t step;
    };
    static constexpr index_t threads = threads_in_workgroup, resident = 1;

    static CK_KERNELS_DEVICE void run(const Argument& argument) {
        const index_t thread = workgroup_id() * threads + thread_id();
        argument.work.begin(thread);
        for (long_index_t index = thread; index < argument.size; index += argument.step)
            argument.work(index, thread);
    }
};

template <typename Work>
void for_each(long_index_t size, const Work& work) {
    const index_t workgroups = workgroups_for(size);
    require(launch<ForEach<Work>>(workgroups, {work, size, workgroups * threads_in_workgroup}, nullptr),
            "launching");
}

struct Stateless {
    CK_KERNELS_DEVICE void begin(index_t) const {}
};

struct Fill : Stateless {
    Tensor tensor;
    bool nan;
    Data data;
    uint64_t seed;

    CK_KERNELS_DEVICE void operator()(long_index_t index, index_t) const {
        // Every bit of the index counts, so an offset that wraps at 2^32 reads other values.
        uint64_t bits = (static_cast<uint64_t>(index) + (seed << 56)) * 0x9e3779b97f4a7c15u;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
        const auto draw = static_cast<int32_t>(bits >> 40);
        const float value = data == Data::Integers ? static_cast<float>(draw % 5 - 2)
                                                   : static_cast<float>(draw) * 0x1p-23f - 1;
        tensor.set(index, nan || tensor.is_gap(index) ? not_a_number() : value);
    }
};

struct Expect : Stateless {
    Workload workload;
    float* expected;

    CK_KERNELS_DEVICE void operator()(long_index_t index, index_t) const {
        expected[index] = workload.expected(index);
    }
};

struct Compare {
    Tensor result;
    const float* expected;
    Tolerance tolerance;
    Comparison* parts; // One for each thread.

    CK_KERNELS_DEVICE void begin(index_t thread) const { parts[thread] = Comparison{0, 0, false, false}; }

    CK_KERNELS_DEVICE void operator()(long_index_t index, index_t thread) const {
        parts[thread].add(result, index, expected[index], tolerance);
    }
};

} // namespace

void require(Status status, const std::string& doing) {
    if (!status.ok()) throw std::runtime_error(doing + ": " + status.reason());
}

void fill_operand(const Tensor& tensor, Data data, uint64_t seed) {
    for_each(tensor.size, Fill{{}, tensor, false, data, seed});
}
void fill_with_nan(const Tensor& tensor) { for_each(tensor.size, Fill{{}, tensor, true, Data::Uniform, 0}); }
void compute_reference(const Workload& workload, float* expected) {
    for_each(workload.c.size, Expect{{}, workload, expected});
}

Comparison compare(const Tensor& result, const float* expected, Tolerance tolerance) {
    std::vector<Comparison> parts(workgroups_for(result.size) * threads_in_workgroup);
    const DeviceMemory on_device(parts.size() * sizeof(Comparison));
    for_each(result.size, Compare{result, expected, tolerance, static_cast<Comparison*>(on_device.data())});
    on_device.copy_to_host(parts.data());
    Comparison whole;
    for (const Comparison& part : parts) whole.add(part);
    return whole;
}

#if defined(CK_KERNELS_CPU)

DeviceMemory::DeviceMemory(size_t bytes) : bytes_(bytes), data_(emulator::allocate(bytes)) {
    if (!data_) throw std::runtime_error("there is no room for " + std::to_string(bytes) + " bytes");
}

DeviceMemory::~DeviceMemory() { emulator::release(data_, bytes_); }
void DeviceMemory::copy_to_host(void* host) const { memcpy(host, data_, bytes_); }

double milliseconds(const std::function<void()>& queue) {
    const auto start = std::chrono::steady_clock::now();
    queue();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

#else

DeviceMemory::DeviceMemory(size_t bytes) : bytes_(bytes) {
    if (bytes == 0) return;
    require(status_of(CK_KERNELS_RUNTIME(Malloc)(&data_, bytes)),
            "allocating " + std::to_string(bytes) + " bytes on the GPU");
}

DeviceMemory::~DeviceMemory() { static_cast<void>(CK_KERNELS_RUNTIME(Free)(data_)); }

void DeviceMemory::copy_to_host(void* host) const {
    const auto error =
        CK_KERNELS_RUNTIME(Memcpy)(host, data_, bytes_, CK_KERNELS_RUNTIME(MemcpyDeviceToHost));
    require(status_of(error), "reading from the GPU");
}

double milliseconds(const std::function<void()>& queue) {
    const auto must = [](auto error) { require(status_of(error), "timing on the GPU"); };
    CK_KERNELS_RUNTIME(Event_t) events[2];
    for (auto& event : events) must(CK_KERNELS_RUNTIME(EventCreate)(&event));
    must(CK_KERNELS_RUNTIME(EventRecord)(events[0], nullptr));
    queue();
    must(CK_KERNELS_RUNTIME(EventRecord)(events[1], nullptr));
    must(CK_KERNELS_RUNTIME(EventSynchronize)(events[1]));
    float elapsed = 0;
    must(CK_KERNELS_RUNTIME(EventElapsedTime)(&elapsed, events[0], events[1]));
    for (auto& event : events) must(CK_KERNELS_RUNTIME(EventDestroy)(event));
    return elapsed;
}

#endif

} // namespace ck_kernels::profiler
