// Choosing by timing, the order of a trinary contraction, and objects that threads share.
#include <thread>

#include "device_memory.h"
#include "harness.hpp"

namespace {

using Floats = std::vector<float>;

void* upload(const Floats& values) { return to_device(values.data(), values.size() * sizeof(float)); }

Floats download(const void* device, size_t count) {
    Floats values(count);
    to_host(values.data(), device, count * sizeof(float));
    return values;
}

void timing_takes_the_fastest_and_spoils_nothing() {
    const Handle handle = new_handle();
    const Operation operation = operation_of(ck_tensor_create_contraction, describe("mk", {8, 4}).get(), same,
                                             describe("kn", {4, 8}).get(), same, describe("mn", {8, 8}).get(),
                                             same, describe("mn", {8, 8}).get());
    void *ones = upload(Floats(32, 1)), *sums = upload(Floats(64, 10));
    plan_of(handle, operation);
    require_ok(ck_tensor_set_log_level(CK_TENSOR_LOG_INFO));
    const Plan plan = plan_of(handle, operation, prefer(CK_TENSOR_BY_TIMING));
    require_counts(handle, 1, 0, 2, "the rule's choice does not stand for a timed one");

    const auto time_at = [](size_t takes) { return atof(&logged.at(takes) + sizeof " takes"); };
    const double chosen = time_at(logged.find(" takes ", logged.find(": " + kernel_of(plan) + " takes ")));
    int32_t timed = 0, candidates = 0;
    for (size_t at = 0; (at = logged.find(" takes ", at + 1)) != std::string::npos; ++timed)
        require(chosen <= time_at(at), "the fastest is chosen: " + logged);
    require_ok(ck_tensor_count_candidates(operation.get(), &candidates));
    require(timed == candidates && timed > 1, "every candidate is timed: " + logged);

    logged.clear();
    require(kernel_of(plan_of(handle, operation, prefer(CK_TENSOR_BY_TIMING))) == kernel_of(plan),
            "the choice is kept");
    require(logged.find(" takes ") == std::string::npos, "nothing is timed twice");

    const size_t bytes = workspace_of(plan);
    require_ok(ck_tensor_contract(plan.get(), {1, 0}, ones, ones, {1, 0}, sums, sums, device_allocate(bytes),
                                  bytes, nullptr));
    require(download(sums, 64) == Floats(64, 14), "the product is added once");
}

void the_rule_chooses_if_timing_has_no_room() {
    require_ok(ck_tensor_set_log_level(CK_TENSOR_LOG_WARNING));
    const auto sparse = describe("i", {2}, {1ll << 55});
    const Operation copy = operation_of(ck_tensor_create_permutation, sparse.get(), same, sparse.get());
    const Handle handle = new_handle();
    for (int twice = 0; twice < 2; ++twice) plan_of(handle, copy, prefer(CK_TENSOR_BY_TIMING));
    require(logged.find("no room") != std::string::npos, "there is a warning");
    require_counts(handle, 1, 0, 2, "the choice does not count as timed");
}

void a_trinary_contraction_takes_the_cheapest_order() {
    const Descriptor tensors[] = {describe("ij", {1000, 1000}), describe("jk", {1000, 64}),
                                  describe("k", {64})};
    for (int first = 0; first < 3; ++first) {
        const Operation operation = operation_of(
            ck_tensor_create_trinary_contraction, tensors[first].get(), same, tensors[(first + 1) % 3].get(),
            same, tensors[(first + 2) % 3].get(), same, nullptr, same, describe("i", {1000}).get());
        size_t least = 0;
        require_ok(ck_tensor_estimate_workspace(operation.get(), nullptr, &least, nullptr));
        require(least == 4096, "the intermediate tensor is the vector, wherever the matrices stand");
    }
}

void threads_share_a_handle_and_a_plan() {
    constexpr int thread_count = 4, shapes = 200;
    const Handle handle = new_handle();
    const Plan shared = plan_of(handle, transpose(2, 2));
    std::vector<std::thread> threads;
    for (int thread = 0; thread < thread_count; ++thread) {
        threads.emplace_back([&, own = static_cast<float>(thread)] {
            void *in = upload({own, 1, 2, 3}), *out = upload(Floats(4));
            for (int shape = 0; shape < shapes; ++shape) {
                plan_of(handle, transpose(3 + shape, 2));
                ck_tensor_create_handle(nullptr);
                if (shape % 20) continue;
                require_ok(ck_tensor_permute(shared.get(), shape, in, out, nullptr));
                const auto scale = static_cast<float>(shape);
                require(download(out, 4) == Floats{own * scale, 2 * scale, scale, 3 * scale},
                        "each has its own result");
            }
        });
    }
    for (std::thread& thread : threads) thread.join();
    const ck_tensor_cache_counts counts = counts_of(handle);
    require(counts.entries == 1 + shapes && counts.hits + counts.misses == 1 + thread_count * shapes,
            "no count is lost");
    require(logged.size() == (logged.find('\n') + 1) * thread_count * shapes, "no message is lost");
}

} // namespace

int main() {
    capture_log();
    threads_share_a_handle_and_a_plan();
    logged.clear();
    timing_takes_the_fastest_and_spoils_nothing();
    the_rule_chooses_if_timing_has_no_room();
    a_trinary_contraction_takes_the_cheapest_order();
}
