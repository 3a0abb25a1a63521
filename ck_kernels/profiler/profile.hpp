// Runs, verifies and times the instances of one problem.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "ck_kernels/instances/factory.hpp"
#include "comparison.hpp"
#include "options.hpp"

namespace ck_kernels::profiler {

enum class Verification { Off, Host, Device };

// The options that every operation has.
struct Settings {
    explicit Settings(Options& options);

    DataType type;
    Data data;
    Verification verification;
    index_t repeat;
    bool list_only;
    bool large_tensors;
    MatrixCores matrix_cores;
};

struct Memory {
    void* a;
    void* b;
    void* c;
    void* workspace;
    size_t workspace_bytes;
};

// An instance, bound to a problem.
struct Candidate {
    InstanceInfo info;
    Status status; // Why it is not run.
    size_t workspace_bytes;
    std::function<Status(const Memory&)> run;
};

// `argument` makes the operation's argument from a Memory.
template <typename Operation, typename MakeArgument>
std::vector<Candidate> candidates(const Settings& settings, const typename Operation::Problem& problem,
                                  MakeArgument argument) {
    const auto offered = find_instances<Operation>(problem, settings.matrix_cores).instances;
    std::vector<Candidate> all;
    for (const Operation* instance : get_instances<Operation>(settings.matrix_cores)) {
        const bool wanted = settings.large_tensors || std::count(offered.begin(), offered.end(), instance);
        const Status unneeded = Status::failure("32 bits are enough; --large-tensors runs it too");
        all.push_back({instance->info(),
                       instance->check(problem).and_also(wanted ? Status::success() : unneeded),
                       instance->workspace_bytes(problem),
                       [=](const Memory& memory) { return instance->run(argument(memory)); }});
    }
    return all;
}

// Calls `visit` with a value of the element type.
template <typename Visit>
auto with_type(DataType type, Visit visit) {
    return type == DataType::F32 ? visit(float{}) : type == DataType::F16 ? visit(half_t{}) : visit(bf16_t{});
}

// Prints a line for each candidate. False if one gave a wrong result.
bool profile(const Settings& settings, Workload workload, const std::vector<Candidate>& candidates);

// An operation's file adds itself, so that adding or dropping one touches no other.
struct Command {
    Command(const char* name, const char* usage, bool (*run)(Options&));
    static std::vector<const Command*>& all();

    const char* name;
    const char* usage;
    bool (*run)(Options&);
};

} // namespace ck_kernels::profiler
