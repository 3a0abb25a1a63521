// Chooses a kernel for each step of an operation, and runs them.
#pragma once

#include <functional>

#include "kernel.hpp"
#include "operation.hpp"
#include "plan_cache.hpp"

namespace ck_tensor {

struct Preference {
    bool by_timing = false;
    bool use_cache = true;
    int32_t candidate = -1;
};

// A kernel, with its own copy of a problem that it accepts.
struct Candidate {
    std::string name;
    size_t workspace_bytes;
    double cost;
    std::function<Status(const Call&)> run;
};

struct Plan {
    Operation operation;
    std::vector<Candidate> kernels; // One for each step.
    std::string name;
    size_t workspace_bytes;
};

struct WorkspaceRange {
    size_t least, most;
};

struct Arguments {
    std::array<const void*, 4> inputs; // In the order of Operation::inputs.
    void* output;
    Scalar alpha, beta, gamma;
    void* workspace;
    size_t workspace_bytes;
    ck_tensor_stream stream;
};

int32_t count_candidates(const Operation& operation);
WorkspaceRange estimate_workspace(const Operation& operation, const Preference& preference);
Plan make_plan(PlanCache& cache, const Operation& operation, const Preference& preference,
               size_t workspace_limit);

// `kind` is what the API call is for, and must be the plan's.
void execute(const Plan& plan, Kind kind, const Arguments& arguments);

} // namespace ck_tensor
