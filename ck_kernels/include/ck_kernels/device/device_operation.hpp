#pragma once

#include "ck_kernels/core/status.hpp"
#include "ck_kernels/core/types.hpp"

namespace ck_kernels {

// What tells one instance of an operation from another.
struct InstanceInfo {
    const char* algorithm;
    index_t tile_m;
    index_t tile_n;
    index_t tile_k;
    index_t threads;
    bool large_tensors; // It indexes with 64 bits.
    bool matrix_cores;
};

// The interface of every operation. Instances hold no state, so host threads may share them.
template <typename ProblemType, typename ArgumentType>
class DeviceOperation {
public:
    using Problem = ProblemType;
    using Argument = ArgumentType;

    virtual ~DeviceOperation() = default;

    virtual InstanceInfo info() const = 0;

    // Whether this instance can run the problem and, if not, why.
    virtual Status check(const Problem& problem) const = 0;

    // The device memory that `run` needs as its argument's workspace. 0 for a problem that `check` rejects.
    virtual size_t workspace_bytes(const Problem&) const { return 0; }

    // Queues the work on `stream` and does not wait. A rejected argument launches nothing.
    virtual Status run(const Argument& argument, Stream stream = nullptr) const = 0;
};

} // namespace ck_kernels
