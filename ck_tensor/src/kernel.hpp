// One way to compute a problem. Plans choose among these, and need no GPU compiler to do so.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ck_kernels/core/status.hpp"
#include "ck_kernels/core/types.hpp"
#include "problems.hpp"

namespace ck_tensor {

using ck_kernels::Status;

struct Scalar {
    double real = 0;
    double imaginary = 0;
};

// Pointers are device memory, aligned only for their element type. An input may be the output if it has its strides.
struct Call {
    const void* inputs[3];
    void* output;
    Scalar alpha, beta, gamma;
    void* workspace; // Aligned to 256 bytes.
    ck_kernels::Stream stream;
};

template <typename Problem>
class Kernel {
public:
    virtual ~Kernel() = default;

    // Plan cache files hold it, so it must be the same in every build.
    virtual std::string name() const = 0;

    virtual Status check(const Problem& problem) const = 0;
    virtual size_t workspace_bytes(const Problem&) const { return 0; }

    // For the rule, which takes the lowest among the kernels that accept a problem. It has no unit.
    virtual double cost(const Problem& problem) const = 0;

    // Queues the work on the stream, and does not wait.
    virtual Status run(const Problem& problem, const Call& call) const = 0;
};

template <typename Problem>
using Kernels = std::vector<const Kernel<Problem>*>;

// Those that this build has for the type. They live as long as the program.
Kernels<Contraction> contraction_kernels(Type type);
Kernels<Elementwise> elementwise_kernels(Type type);
Kernels<Reduction> reduction_kernels(Type type);

} // namespace ck_tensor
