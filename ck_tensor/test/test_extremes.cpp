// test_extremes values | offsets
// What a comparison with a reference does not show, for element-wise operations and reductions.
#include <math.h>

#include "device_memory.h"
#include "harness.hpp"

namespace {

using Floats = std::vector<float>;

float* on_device(const Floats& values) {
    return static_cast<float*>(to_device(values.data(), sizeof(float) * values.size()));
}

std::vector<Plan> all_plans(const Operation& operation) {
    int32_t count = 0;
    require_ok(ck_tensor_count_candidates(operation.get(), &count));
    std::vector<Plan> plans;
    for (int32_t index = 0; index < count; ++index)
        plans.push_back(plan_of(new_handle(), operation, prefer(CK_TENSOR_BY_RULE, index)));
    return plans;
}

std::vector<Plan> reductions(const Descriptor& a, const Descriptor& d, ck_tensor_binary op) {
    return all_plans(operation_of(ck_tensor_create_reduction, a.get(), same, nullptr, same, d.get(), op));
}

Floats reduce(const Plan& plan, const float* a, size_t outputs) {
    Floats d(outputs);
    float* output = on_device(d);
    const size_t bytes = workspace_of(plan);
    void* workspace = bytes ? device_allocate(bytes) : nullptr;
    require_ok(ck_tensor_reduce(plan.get(), 1, a, 0, nullptr, output, workspace, bytes, nullptr));
    to_host(d.data(), output, sizeof(float) * outputs);
    return d;
}

constexpr int64_t length = 20000; // Enough for two passes.

void a_nan_spoils_its_own_output_only() {
    Floats values(4 * length, 1);
    values[0] = values[length + 12345] = values[3 * length - 1] = NAN;
    const float* a = on_device(values);
    for (const auto op : {CK_TENSOR_ADD, CK_TENSOR_MULTIPLY, CK_TENSOR_MIN, CK_TENSOR_MAX}) {
        for (const Plan& plan : reductions(describe("ij", {length, 4}), describe("j", {4}), op)) {
            const Floats d = reduce(plan, a, 4);
            require(isnan(d[0]) && isnan(d[1]) && isnan(d[2]) && d[3] == (op == CK_TENSOR_ADD ? length : 1),
                    kernel_of(plan) + " keeps a NaN from the start, the middle and the end");
        }
    }
}

void min_and_max_take_a_nan_from_either_side() {
    const Descriptor vector = describe("i", {3});
    for (const auto op : {CK_TENSOR_MIN, CK_TENSOR_MAX}) {
        const Plan plan =
            plan_of(new_handle(), operation_of(ck_tensor_create_elementwise_binary, vector.get(), same,
                                               vector.get(), same, vector.get(), op));
        float *a = on_device({NAN, 1, -INFINITY}), d[3];
        require_ok(ck_tensor_elementwise_binary(plan.get(), 1, a, 1, on_device({1, NAN, 2}), a, nullptr));
        to_host(d, a, sizeof d);
        require(isnan(d[0]) && isnan(d[1]) && d[2] == (op == CK_TENSOR_MIN ? -INFINITY : 2), "a NaN wins");
    }
}

void a_sum_does_not_depend_on_its_address() {
    // Large terms of both signs, so that another order would round differently.
    Floats values(4 * length);
    for (size_t i = 0; i < values.size(); ++i) values[i] = 1000 * sinf(static_cast<float>(i));
    const float* aligned = on_device(values);
    values.insert(values.begin(), NAN);
    const float* unaligned = on_device(values) + 1;
    const auto plans = reductions(describe("ij", {length, 4}), describe("j", {4}), CK_TENSOR_ADD);
    require(plans.size() == 2, "both one pass and two are tried");
    for (const Plan& plan : plans)
        require(reduce(plan, aligned, 4) == reduce(plan, unaligned, 4), kernel_of(plan) + " keeps its order");
}

// Only the emulator can do this cheaply: its memory is the host's, and takes room only once it is written.
void offsets_pass_32_bits() {
    constexpr int64_t rows = 4, columns = 19, stride = (1 << 28) + 4;
    const auto allocate = [] { return static_cast<float*>(device_allocate(4 * columns * stride)); };
    float *a = allocate(), *d = allocate();
    Floats column_sums(columns), row_sums(rows);
    for (int64_t n = 0; n < rows * columns; ++n) {
        const auto value = static_cast<float>(n + 1);
        a[n % rows + n / rows * stride] = value;
        column_sums[n / rows] += value, row_sums[n % rows] += value;
    }

    const Descriptor sparse = describe("ij", {rows, columns}, {1, stride});
    for (const Plan& plan : reductions(sparse, describe("j", {columns}), CK_TENSOR_ADD))
        require(reduce(plan, a, columns) == column_sums, kernel_of(plan) + " keeps a far mode");
    for (const Plan& plan : reductions(sparse, describe("i", {rows}), CK_TENSOR_ADD))
        require(reduce(plan, a, rows) == row_sums, kernel_of(plan) + " reduces a far mode");

    const Descriptor spread = describe("ij", {rows, columns}, {2, stride});
    float scale = 1;
    for (const Plan& plan :
         all_plans(operation_of(ck_tensor_create_permutation, sparse.get(), same, spread.get()))) {
        require_ok(ck_tensor_permute(plan.get(), ++scale, a, d, nullptr));
        for (int64_t n = 0; n < rows * columns; ++n) {
            require(d[n % rows * 2 + n / rows * stride] == scale * static_cast<float>(n + 1),
                    kernel_of(plan) + " moves far elements");
        }
    }
}

} // namespace

int main(int count, char** words) {
    const std::string suite = count == 2 ? words[1] : "";
    require(suite == "values" || suite == "offsets", "the argument is values or offsets");
    if (suite == "offsets") {
        offsets_pass_32_bits();
        return 0;
    }
    a_nan_spoils_its_own_output_only();
    min_and_max_take_a_nan_from_either_side();
    a_sum_does_not_depend_on_its_address();
}
