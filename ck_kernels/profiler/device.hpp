// What the profiler does on the device, beside running instances. Failures are thrown, as runtime_error.
#pragma once

#include <functional>
#include <string>

#include "ck_kernels/core/status.hpp"
#include "comparison.hpp"

namespace ck_kernels::profiler {

void require(Status status, const std::string& doing);

class DeviceMemory {
public:
    explicit DeviceMemory(size_t bytes);
    DeviceMemory(const DeviceMemory&) = delete;
    DeviceMemory& operator=(const DeviceMemory&) = delete;
    ~DeviceMemory();

    void* data() const { return data_; }
    void copy_to_host(void* host) const;

private:
    size_t bytes_;
    void* data_ = nullptr;
};

// Gaps get NaN, so that reading one spoils the result.
void fill_operand(const Tensor& tensor, Data data, uint64_t seed);
void fill_with_nan(const Tensor& tensor);

// `expected` is device memory, with a float for each element of c.
void compute_reference(const Workload& workload, float* expected);
Comparison compare(const Tensor& result, const float* expected, Tolerance tolerance);

// How long the device takes for what `queue` gives it.
double milliseconds(const std::function<void()>& queue);

} // namespace ck_kernels::profiler
