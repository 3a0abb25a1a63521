#include "plan.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "device.hpp"
#include "log.hpp"

namespace ck_tensor {
namespace {

constexpr ck_tensor_status invalid = CK_TENSOR_INVALID_ARGUMENT;
constexpr size_t alignment = CK_TENSOR_WORKSPACE_ALIGNMENT;

using Candidates = std::vector<Candidate>;

Kernels<Contraction> kernels_for(const Contraction& problem) { return contraction_kernels(problem.type); }
Kernels<Elementwise> kernels_for(const Elementwise& problem) { return elementwise_kernels(problem.type); }
Kernels<Reduction> kernels_for(const Reduction& problem) { return reduction_kernels(problem.type); }

// In the rule's order. There is at least one.
template <typename Problem>
Candidates accepting(const Problem& problem) {
    Candidates found;
    const char* refusal = nullptr;
    for (const Kernel<Problem>* kernel : kernels_for(problem)) {
        if (const Status status = kernel->check(problem); !status.ok()) {
            refusal = status.reason();
            continue;
        }
        const double cost = kernel->cost(problem);
        const auto dearer = [&](const Candidate& other) { return other.cost > cost; };
        found.insert(std::find_if(found.begin(), found.end(), dearer),
                     {kernel->name(), kernel->workspace_bytes(problem), cost,
                      [kernel, problem](const Call& call) { return kernel->run(problem, call); }});
    }
    if (!found.empty()) return found;
    if (refusal) fail(CK_TENSOR_NOT_SUPPORTED, "no kernel accepts the operation: %s", refusal);
    fail(CK_TENSOR_NOT_SUPPORTED, "this build has no kernel for %s: build with CK_TENSOR_FULL_SET",
         name_of(problem.type));
}

// For each step. An index beyond one step's candidates, and within the other's, takes that step's last.
std::vector<Candidates> candidates_for(const Operation& operation, int32_t index) {
    std::vector<Candidates> steps;
    size_t count = 0;
    for (const Step& step : operation.steps) {
        Candidates found = std::visit([](const auto& problem) { return accepting(problem); }, step.problem);
        count = std::max(count, found.size());
        if (index >= 0) found = {found[std::min<size_t>(index, found.size() - 1)]};
        steps.push_back(std::move(found));
    }
    if (index >= static_cast<int32_t>(count))
        fail(invalid, "candidate %d was asked for, and the operation has %zu", index, count);
    return steps;
}

// The workspace starts with the intermediate tensor. The kernels have the rest, one after the other.
size_t intermediate_bytes(const Operation& operation) {
    return operation.steps.size() == 1
               ? 0
               : (operation.steps[0].bytes[D] + alignment - 1) / alignment * alignment;
}

WorkspaceRange workspace_of(const Operation& operation, const std::vector<Candidates>& steps) {
    size_t least = 0, most = 0;
    for (const Candidates& candidates : steps) {
        size_t smallest = SIZE_MAX;
        for (const Candidate& candidate : candidates) {
            smallest = std::min(smallest, candidate.workspace_bytes);
            most = std::max(most, candidate.workspace_bytes);
        }
        least = std::max(least, smallest);
    }
    return {intermediate_bytes(operation) + least, intermediate_bytes(operation) + most};
}

void run(const Candidate& kernel, const Call& call) {
    const Status status = kernel.run(call);
    if (!status.ok()) fail(CK_TENSOR_DEVICE_ERROR, "running %s: %s", kernel.name.c_str(), status.reason());
}

// On tensors of its own: a second run on the caller's would spoil an operation that works in place.
// Nothing, if the device has no room for them.
std::optional<size_t> fastest(const Step& step, const Candidates& candidates) {
    size_t workspace_bytes = 0;
    for (const Candidate& each : candidates)
        workspace_bytes = std::max(workspace_bytes, each.workspace_bytes);
    std::vector<DeviceMemory> memory;
    for (const size_t bytes : {step.bytes[A], step.bytes[B], step.bytes[C], step.bytes[D], workspace_bytes}) {
        memory.push_back(allocate_scratch(std::max(bytes, alignment)));
        if (!memory.back()) return std::nullopt;
    }
    const bool reads_beta = step.bytes[C] > 0 || std::holds_alternative<Elementwise>(step.problem);
    const Call call{{memory[A].get(), memory[B].get(), memory[C].get()},
                    memory[D].get(),
                    {1},
                    {reads_beta ? 1.0 : 0.0},
                    {1},
                    memory.back().get(),
                    nullptr};
    size_t winner = 0;
    double best = HUGE_VAL;
    for (size_t index = 0; index < candidates.size(); ++index) {
        // The first run loads the kernel. One that is far behind after the second gets no more.
        double time = HUGE_VAL;
        for (int round = 0; round < 2 || (round < 5 && time < 2 * best); ++round)
            time = std::min(time, milliseconds([&] { run(candidates[index], call); }));
        log(CK_TENSOR_LOG_INFO, "%s takes %.4f ms", candidates[index].name.c_str(), time);
        if (time < best) best = time, winner = index;
    }
    return winner;
}

Candidate choose(PlanCache& cache, const Step& step, Candidates candidates, const Preference& preference,
                 size_t limit) {
    if (preference.candidate >= 0) return candidates[0];

    // A choice among fewer kernels must not stand for the choice among all.
    std::string signature = step.signature;
    const auto too_large = [&](const Candidate& candidate) { return candidate.workspace_bytes > limit; };
    const auto end = std::remove_if(candidates.begin(), candidates.end(), too_large);
    if (end != candidates.end()) signature += " within " + std::to_string(limit);
    candidates.erase(end, candidates.end());

    // Only a candidate is ever taken, so a stale entry or a collision of hashes cannot give a wrong result.
    const Candidate* cached = nullptr;
    const auto take = [&](const PlanCache::Entry& entry) {
        for (const Candidate& candidate : candidates)
            if (candidate.name == entry.kernel) cached = &candidate;
        return cached && (entry.timed || !preference.by_timing);
    };
    if (preference.use_cache && cache.find(signature, take)) return *cached;

    const std::optional<size_t> timed = preference.by_timing ? fastest(step, candidates) : std::nullopt;
    if (preference.by_timing && !timed)
        log(CK_TENSOR_LOG_WARNING, "the device has no room to time the candidates, so the rule chooses");
    const Candidate& chosen = candidates[timed.value_or(0)];
    if (preference.use_cache) cache.store(signature, {chosen.name, timed.has_value()});
    return chosen;
}

bool is_zero(Scalar scalar) { return scalar.real == 0 && scalar.imaginary == 0; }
uintptr_t address(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

void check_workspace(const Plan& plan, const Arguments& given) {
    if (plan.workspace_bytes == 0) return;
    if (given.workspace_bytes < plan.workspace_bytes) {
        fail(CK_TENSOR_WORKSPACE_TOO_SMALL, "the workspace has %zu bytes, and the plan needs %zu",
             given.workspace_bytes, plan.workspace_bytes);
    }
    if (!given.workspace) fail(invalid, "the workspace is null");
    if (address(given.workspace) % alignment)
        fail(invalid, "the workspace is not aligned to %zu bytes", alignment);
}

// Slices of one tensor may interleave and share no element, so only a tensor's first element is held against
// other memory.
void check_tensors(const Plan& plan, const Arguments& given) {
    const size_t element = element_bytes(plan.operation.type);
    const auto check = [&](const void* pointer, const char* name) {
        if (!pointer) fail(invalid, "%s is null", name);
        if (address(pointer) % element)
            fail(invalid, "%s is not aligned to its elements of %zu bytes", name, element);
        if (address(pointer) - address(given.workspace) < plan.workspace_bytes)
            fail(invalid, "%s is in the workspace", name);
    };
    check(given.output, "the output");
    for (size_t index = 0; index < plan.operation.inputs.size(); ++index) {
        const Input& input = plan.operation.inputs[index];
        if (input.addend && is_zero(given.beta)) continue;
        if (!input.described) fail(invalid, "beta is not 0, and the operation has no %s", input.name);
        check(given.inputs[index], input.name);
        if (given.inputs[index] == given.output && !input.may_be_output)
            fail(invalid, "%s is also the output, and would be overwritten before it is read", input.name);
    }
}

} // namespace

int32_t count_candidates(const Operation& operation) {
    size_t count = 0;
    for (const Candidates& candidates : candidates_for(operation, -1))
        count = std::max(count, candidates.size());
    return static_cast<int32_t>(count);
}

WorkspaceRange estimate_workspace(const Operation& operation, const Preference& preference) {
    return workspace_of(operation, candidates_for(operation, preference.candidate));
}

Plan make_plan(PlanCache& cache, const Operation& operation, const Preference& preference,
               size_t workspace_limit) {
    std::vector<Candidates> steps = candidates_for(operation, preference.candidate);
    if (const size_t least = workspace_of(operation, steps).least; workspace_limit < least) {
        fail(CK_TENSOR_WORKSPACE_TOO_SMALL, "the workspace limit is %zu bytes, and the operation needs %zu",
             workspace_limit, least);
    }
    const size_t reserved = intermediate_bytes(operation);
    Plan plan{operation, {}, {}, 0};
    for (size_t index = 0; index < steps.size(); ++index) {
        const Step& step = operation.steps[index];
        Candidate kernel =
            choose(cache, step, std::move(steps[index]), preference, workspace_limit - reserved);
        log(CK_TENSOR_LOG_INFO, "%s runs %s", kernel.name.c_str(), step.signature.c_str());
        plan.name.append(index ? " + " : "").append(kernel.name);
        plan.workspace_bytes = std::max(plan.workspace_bytes, reserved + kernel.workspace_bytes);
        plan.kernels.push_back(std::move(kernel));
    }
    return plan;
}

void execute(const Plan& plan, Kind kind, const Arguments& given) {
    const Operation& operation = plan.operation;
    if (operation.kind != kind) fail(invalid, "the plan is for another kind of operation");
    if (!is_complex(operation.type) && (given.alpha.imaginary != 0 || given.beta.imaginary != 0))
        fail(invalid, "alpha or beta has an imaginary part, and the tensors are real");
    check_workspace(plan, given);
    check_tensors(plan, given);

    void* const rest = static_cast<char*>(given.workspace) + intermediate_bytes(operation);
    for (size_t index = 0; index < operation.steps.size(); ++index) {
        Call call{{},
                  given.output,
                  given.alpha,
                  given.beta,
                  given.gamma,
                  rest,
                  static_cast<ck_kernels::Stream>(given.stream)};
        if (index + 1 < operation.steps.size())
            call.output = given.workspace, call.alpha = {1}, call.beta = {0};
        for (const Tensor tensor : {A, B, C}) {
            const int source = operation.steps[index].sources[tensor];
            if (source != no_input)
                call.inputs[tensor] = source == intermediate ? given.workspace : given.inputs[source];
        }
        run(plan.kernels[index], call);
    }
}

} // namespace ck_tensor
