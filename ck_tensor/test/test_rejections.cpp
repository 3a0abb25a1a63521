// Bad arguments, and the log that gives their reasons. Nothing is launched, so it needs no GPU.
#include <array>
#include <stdexcept>

#include "harness.hpp"

namespace {

constexpr ck_tensor_status unsupported = CK_TENSOR_NOT_SUPPORTED;

ck_tensor_status try_tensor(std::vector<int32_t> modes, std::vector<int64_t> lengths,
                            std::vector<int64_t> strides = {}) {
    auto* descriptor = reinterpret_cast<ck_tensor_descriptor*>(&modes);
    const auto status =
        ck_tensor_create_descriptor(CK_TENSOR_F32, static_cast<int32_t>(modes.size()), modes.data(),
                                    lengths.data(), strides.empty() ? nullptr : strides.data(), &descriptor);
    require(!descriptor, "a failed call gives null");
    return status;
}

ck_tensor_status try_contraction(const Descriptor& a, const Descriptor& b, const Descriptor& d,
                                 const ck_tensor_descriptor* c = nullptr, ck_tensor_unary op_a = same) {
    ck_tensor_operation* operation;
    return ck_tensor_create_contraction(a.get(), op_a, b.get(), same, c, same, d.get(), &operation);
}

ck_tensor_status try_permutation(const Descriptor& a, const Descriptor& d) {
    ck_tensor_operation* operation;
    return ck_tensor_create_permutation(a.get(), same, d.get(), &operation);
}

void descriptors() {
    require_refused(try_tensor({'i', 'i'}, {2, 2}), "ck_tensor_create_descriptor: mode 'i' is repeated");
    require_refused(try_tensor({-7}, {0}), "mode -7 has a length below 1");
    require_refused(try_tensor({'i'}, {2}, {-1}), "negative stride");
    require_refused(try_tensor({'i'}, {}), "lengths is null");
    require_refused(try_tensor(std::vector<int32_t>(33), {1}), "the rank is 33");
    require_refused(try_tensor({'i', 'j'}, {INT64_MAX, INT64_MAX}), "count of elements overflows");
    require_refused(try_tensor({'i', 'j'}, {1ll << 32, 1ll << 32}, {0, 0}), "count of elements overflows");
    require_refused(try_tensor({'i'}, {3}, {INT64_MAX}), "last element overflows");
    require_refused(try_tensor({'i', 'j'}, {2, 2}, {1ll << 55, 1ll << 55}), "last element overflows");
    ck_tensor_descriptor* descriptor;
    const auto create = ck_tensor_create_descriptor;
    require_refused(create(CK_TENSOR_F32, -1, nullptr, nullptr, nullptr, &descriptor), "the rank is -1");
    require_refused(create(CK_TENSOR_F32, 1, nullptr, nullptr, nullptr, &descriptor), "modes is null");
    require_refused(create(CK_TENSOR_F32, 0, nullptr, nullptr, nullptr, nullptr), "the result is null");
    require_refused(create(ck_tensor_type(6), 0, nullptr, nullptr, nullptr, &descriptor),
                    "6 is not a ck_tensor_type");
}

void operations() {
    const auto mk = describe("mk", {2, 3}), kn = describe("kn", {3, 4}), mn = describe("mn", {2, 4});
    const Descriptor none(nullptr, ck_tensor_destroy_descriptor);
    require_refused(try_contraction(mk, none, mn), "the descriptor of B is null");
    require_refused(try_contraction(mk, kn, none), "the output's descriptor is null");
    require_refused(try_contraction(mk, describe("kn", {5, 4}), mn),
                    "'k' has a length of 3 in A, and of 5 in B");
    require_refused(try_contraction(mk, kn, describe("mn", {2, 1})), "of 1 in the output");
    require_refused(try_contraction(mk, kn, describe("mx", {2, 4})), "'x' of the output comes from no input");
    require_refused(try_contraction(mk, kn, mn, mk.get()), "mode 'k' of C is not in the output");
    require_refused(try_contraction(mk, kn, describe("mn", {2, 4}, {1, 1})), "may overlap itself");
    require_refused(try_contraction(mk, kn, describe("mn", {2, 4}, {0, 1})), "'m' has a stride of 0");
    require_refused(try_contraction(mk, kn, describe("mn", {2, 4}, {3, 1})), "needs at least 4");
    require_refused(try_contraction(mk, kn, mn, nullptr, ck_tensor_unary(13)), "13 is not a ck_tensor_unary");
    require_refused(try_contraction(mk, kn, describe("mn", {2, 4}, {}, CK_TENSOR_F16)), "one type",
                    unsupported);
    require_refused(try_contraction(describe("i", {1ll << 40}), describe("j", {1ll << 40}), describe("", {})),
                    "the product of the operation's lengths overflows");
    require_refused(try_permutation(mk, mn), "mode 'k' of A is not in the output");

    const auto complex = describe("i", {2}, {}, CK_TENSOR_COMPLEX_F32);
    require_refused(try_contraction(complex, complex, complex, nullptr, CK_TENSOR_EXP), "A is complex",
                    unsupported);
    require_refused(try_permutation(complex, complex), "only contractions", unsupported);

    const std::vector<int64_t> twos(7, 2);
    const auto forward = describe("abcdefg", twos), backward = describe("gfedcba", twos),
               scalar = describe("", {});
    require_refused(try_permutation(forward, backward), "7 output modes", unsupported);
    require_refused(try_contraction(forward, backward, scalar), "7 K modes", unsupported);
    require_refused(try_contraction(forward, scalar, backward), "7 M modes", unsupported);
    operation_of(ck_tensor_create_permutation, forward.get(), same, forward.get()); // These merge into one.

    ck_tensor_operation* operation;
    require_refused(ck_tensor_create_trinary_contraction(forward.get(), same, backward.get(), same,
                                                         scalar.get(), same, nullptr, same, scalar.get(),
                                                         &operation),
                    "cannot be merged", unsupported);
    require_refused(
        ck_tensor_create_reduction(mk.get(), same, nullptr, same, mn.get(), CK_TENSOR_ADD, &operation),
        "'n' of the output comes from no input");
    const int negative = -1;
    require_refused(ck_tensor_create_reduction(mk.get(), same, nullptr, same, scalar.get(),
                                               static_cast<ck_tensor_binary>(negative), &operation),
                    "-1 is not a ck_tensor_binary");
}

void plans() {
    const Handle handle = new_handle();
    const Operation operation = transpose(3, 4);
    ck_tensor_plan* plan;
    ck_tensor_preference* preference;
    require_refused(ck_tensor_create_handle(nullptr), "is null");
    require_refused(ck_tensor_create_plan(nullptr, operation.get(), nullptr, 0, &plan), "the handle is null");
    require_refused(ck_tensor_create_plan(handle.get(), nullptr, nullptr, 0, &plan), "the operation is null");
    require_refused(
        ck_tensor_create_plan(handle.get(), operation.get(), prefer(CK_TENSOR_BY_RULE, 99).get(), 0, &plan),
        "candidate 99");
    const int beyond = 2;
    require_refused(ck_tensor_create_preference(static_cast<ck_tensor_choice>(beyond), &preference),
                    "ck_tensor_choice");
    require_refused(ck_tensor_prefer_candidate(prefer(CK_TENSOR_BY_RULE).get(), -2), "at least -1");
    require_refused(ck_tensor_prefer_cache(nullptr, 1), "the preference is null");
    require_refused(ck_tensor_estimate_workspace(nullptr, nullptr, nullptr, nullptr),
                    "the operation is null");
    require_refused(ck_tensor_count_candidates(operation.get(), nullptr), "count is null");
    require_refused(ck_tensor_get_plan_kernel(plan_of(handle, operation).get(), nullptr), "name is null");
    require_refused(ck_tensor_get_plan_workspace(plan_of(handle, operation).get(), nullptr), "bytes is null");
    require_refused(ck_tensor_get_cache_counts(handle.get(), nullptr), "counts is null");
    require_refused(ck_tensor_read_plan_cache(handle.get(), nullptr), "the path is null");
    require_refused(ck_tensor_write_plan_cache(nullptr, "plans"), "the handle is null");
    require_ok(ck_tensor_destroy_plan(nullptr));

    const auto i = describe("i", {1ll << 40}), scalar = describe("", {});
    const auto dot =
        operation_of(ck_tensor_create_contraction, i.get(), same, i.get(), same, nullptr, same, scalar.get());
    require_refused(ck_tensor_create_plan(handle.get(), dot.get(), nullptr, 0, &plan), "no kernel accepts",
                    unsupported);
#if !CK_TENSOR_FULL_SET
    const auto half = describe("i", {2}, {}, CK_TENSOR_F16);
    const auto copy = operation_of(ck_tensor_create_permutation, half.get(), same, half.get());
    require_refused(ck_tensor_create_plan(handle.get(), copy.get(), nullptr, 0, &plan), "CK_TENSOR_FULL_SET",
                    unsupported);
#endif
}

void runs() {
    alignas(256) static char memory[6][256];
    const auto [a, b, c, d, e, workspace] =
        std::array<char*, 6>{memory[0], memory[1], memory[2], memory[3], memory[4], memory[5]};
    const Handle handle = new_handle();
    const Plan permutation = plan_of(handle, transpose(3, 4));
    require_refused(ck_tensor_permute(nullptr, 1, a, d, nullptr), "ck_tensor_permute: the plan is null");
    require_refused(ck_tensor_permute(permutation.get(), 1, nullptr, d, nullptr), "A is null");
    require_refused(ck_tensor_permute(permutation.get(), 1, a, nullptr, nullptr), "the output is null");
    require_refused(ck_tensor_permute(permutation.get(), 1, a + 2, d, nullptr), "A is not aligned");
    require_refused(ck_tensor_permute(permutation.get(), 1, d, d, nullptr), "A is also the output");
    require_refused(ck_tensor_elementwise_binary(permutation.get(), 1, a, 1, b, d, nullptr), "another kind");

    const auto ij = describe("ij", {2, 2}), jk = describe("jk", {2, 2}), ik = describe("ik", {2, 2});
    const Plan scale = plan_of(handle, operation_of(ck_tensor_create_contraction, ij.get(), same, jk.get(),
                                                    same, nullptr, same, ik.get()));
    const ck_tensor_scalar zero{0, 0}, one{1, 0};
    require_refused(ck_tensor_contract(scale.get(), one, a, b, one, c, d, workspace, 256, nullptr),
                    "has no C");
    require_refused(ck_tensor_contract(scale.get(), one, a, d, zero, c, d, workspace, 256, nullptr),
                    "B is also the output");
    require_refused(ck_tensor_contract(scale.get(), {1, 1}, a, b, zero, c, d, workspace, 256, nullptr),
                    "imaginary");

    const Operation three = operation_of(ck_tensor_create_trinary_contraction, ij.get(), same, jk.get(), same,
                                         ik.get(), same, describe("ki", {2, 2}).get(), same, ik.get());
    ck_tensor_plan* refused;
    require_refused(ck_tensor_create_plan(handle.get(), three.get(), nullptr, 255, &refused), "needs 256",
                    CK_TENSOR_WORKSPACE_TOO_SMALL);
    const Plan plan = plan_of(handle, three, prefer(CK_TENSOR_BY_RULE), 256);
    const auto run = ck_tensor_contract_trinary;
    require_refused(run(plan.get(), one, a, b, c, one, d, e, workspace, 255, nullptr), "has 255 bytes",
                    CK_TENSOR_WORKSPACE_TOO_SMALL);
    require_refused(run(plan.get(), one, a, b, c, one, d, e, nullptr, 256, nullptr), "the workspace is null");
    require_refused(run(plan.get(), one, a, b, c, one, d, e, e + 128, 256, nullptr),
                    "workspace is not aligned");
    require_refused(run(plan.get(), one, a, b, c + 64, one, d, e, c, 256, nullptr), "C is in the workspace");
    require_refused(run(plan.get(), one, a, b, c, one, nullptr, e, workspace, 256, nullptr), "D is null");
    require_refused(run(plan.get(), one, a, b, c, one, e, e, workspace, 256, nullptr),
                    "D is also the output");
}

void the_log() {
    const int beyond = 4;
    require_refused(ck_tensor_set_log_level(static_cast<ck_tensor_log_level>(beyond)), "ck_tensor_log_level");
    plan_of(new_handle(), transpose(3, 4));
    require(logged.empty(), "at first only errors are logged");
    require_ok(ck_tensor_set_log_level(CK_TENSOR_LOG_INFO));
    const std::string kernel = kernel_of(plan_of(new_handle(), transpose(3, 4)));
    require(logged.find("ck_tensor_create_plan: " + kernel) == 0, "the choice of a kernel is logged");
    logged.clear();

    require_ok(ck_tensor_set_log_level(CK_TENSOR_LOG_OFF));
    require(ck_tensor_create_handle(nullptr) == CK_TENSOR_INVALID_ARGUMENT && logged.empty(),
            "the log can be turned off");

    require_ok(ck_tensor_set_log_level(CK_TENSOR_LOG_ERROR));
    const auto hostile = [](ck_tensor_log_level, const char*, const char*, void*) {
        capture_log();
        throw std::runtime_error("from the sink");
    };
    require_ok(ck_tensor_set_log_sink(hostile, nullptr));
    require(ck_tensor_create_handle(nullptr) == CK_TENSOR_INVALID_ARGUMENT,
            "a sink may call the API, and throw");
    require_refused(ck_tensor_create_handle(nullptr), "is null");
    require(ck_tensor_status_name(ck_tensor_status(9)) == std::string("unknown status"),
            "any status has a name");
}

} // namespace

int main() {
    capture_log();
    descriptors();
    operations();
    plans();
    runs();
    the_log();
}
