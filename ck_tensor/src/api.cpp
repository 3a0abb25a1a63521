// The C API: checks pointers and enums, and hands the rest on.
#include "ck_tensor/ck_tensor.h"
#include "log.hpp"
#include "plan.hpp"

using namespace ck_tensor;

struct ck_tensor_handle : PlanCache {};
struct ck_tensor_descriptor : Descriptor {};
struct ck_tensor_operation : Operation {};
struct ck_tensor_preference : Preference {};
struct ck_tensor_plan : Plan {};

namespace {

static_assert(static_cast<int>(Type::ComplexF64) == CK_TENSOR_COMPLEX_F64);
static_assert(static_cast<int>(Unary::Cos) == CK_TENSOR_COS);
static_assert(static_cast<int>(Binary::Max) == CK_TENSOR_MAX);

template <typename T>
T& required(T* pointer, const char* name) {
    if (!pointer) fail(CK_TENSOR_INVALID_ARGUMENT, "%s is null", name);
    return *pointer;
}

// In C, an enum can hold any int.
int within(int value, int last, const char* type) {
    if (value < 0 || value > last) fail(CK_TENSOR_INVALID_ARGUMENT, "%d is not a %s", value, type);
    return value;
}

Operand operand(const char* name, const Descriptor* tensor, ck_tensor_unary op) {
    return {name, tensor, static_cast<Unary>(within(op, CK_TENSOR_COS, "ck_tensor_unary"))};
}

Binary binary(ck_tensor_binary op) {
    return static_cast<Binary>(within(op, CK_TENSOR_MAX, "ck_tensor_binary"));
}
const Descriptor& output(const Descriptor* tensor) { return required(tensor, "the output's descriptor"); }
Preference or_default(const Preference* preference) { return preference ? *preference : Preference{}; }
Scalar scalar(ck_tensor_scalar value) { return {value.real, value.imaginary}; }

template <typename Object, typename Make>
ck_tensor_status create(const char* call, Object** result, const Make& make) {
    return guarded(call, [&] {
        required(result, "the place for the result") = nullptr;
        *result = new Object{make()};
    });
}

template <typename Object>
ck_tensor_status destroy(Object* object) {
    delete object;
    return CK_TENSOR_SUCCESS;
}

ck_tensor_status run(const char* call, const Plan* plan, Kind kind, const Arguments& arguments) {
    return guarded(call, [&] { execute(required(plan, "the plan"), kind, arguments); });
}

} // namespace

ck_tensor_status ck_tensor_set_log_level(ck_tensor_log_level level) {
    return guarded(__func__, [&] {
        within(level, CK_TENSOR_LOG_INFO, "ck_tensor_log_level");
        set_log_level(level);
    });
}

ck_tensor_status ck_tensor_set_log_sink(ck_tensor_log_sink sink, void* context) {
    return guarded(__func__, [&] { set_log_sink(sink, context); });
}

ck_tensor_status ck_tensor_create_handle(ck_tensor_handle** handle) {
    return guarded(__func__, [&] {
        required(handle, "the place for the result") = nullptr;
        *handle = new ck_tensor_handle;
    });
}

ck_tensor_status ck_tensor_destroy_handle(ck_tensor_handle* handle) { return destroy(handle); }

ck_tensor_status ck_tensor_read_plan_cache(ck_tensor_handle* handle, const char* path) {
    return guarded(__func__, [&] { required(handle, "the handle").read(&required(path, "the path")); });
}

ck_tensor_status ck_tensor_write_plan_cache(const ck_tensor_handle* handle, const char* path) {
    return guarded(__func__, [&] { required(handle, "the handle").write(&required(path, "the path")); });
}

ck_tensor_status ck_tensor_get_cache_counts(const ck_tensor_handle* handle, ck_tensor_cache_counts* counts) {
    return guarded(__func__, [&] { required(counts, "counts") = required(handle, "the handle").counts(); });
}

ck_tensor_status ck_tensor_create_descriptor(ck_tensor_type type, int32_t rank, const int32_t* modes,
                                             const int64_t* lengths, const int64_t* strides,
                                             ck_tensor_descriptor** descriptor) {
    return create(__func__, descriptor, [&] {
        const auto known = static_cast<Type>(within(type, CK_TENSOR_COMPLEX_F64, "ck_tensor_type"));
        return describe(known, rank, modes, lengths, strides);
    });
}

ck_tensor_status ck_tensor_destroy_descriptor(ck_tensor_descriptor* descriptor) {
    return destroy(descriptor);
}

ck_tensor_status ck_tensor_create_contraction(const ck_tensor_descriptor* a, ck_tensor_unary op_a,
                                              const ck_tensor_descriptor* b, ck_tensor_unary op_b,
                                              const ck_tensor_descriptor* c, ck_tensor_unary op_c,
                                              const ck_tensor_descriptor* d,
                                              ck_tensor_operation** operation) {
    return create(__func__, operation, [&] {
        return contraction(operand("A", a, op_a), operand("B", b, op_b), operand("C", c, op_c), output(d));
    });
}

ck_tensor_status ck_tensor_create_trinary_contraction(const ck_tensor_descriptor* a, ck_tensor_unary op_a,
                                                      const ck_tensor_descriptor* b, ck_tensor_unary op_b,
                                                      const ck_tensor_descriptor* c, ck_tensor_unary op_c,
                                                      const ck_tensor_descriptor* d, ck_tensor_unary op_d,
                                                      const ck_tensor_descriptor* e,
                                                      ck_tensor_operation** operation) {
    return create(__func__, operation, [&] {
        return trinary_contraction(operand("A", a, op_a), operand("B", b, op_b), operand("C", c, op_c),
                                   operand("D", d, op_d), output(e));
    });
}

ck_tensor_status ck_tensor_create_permutation(const ck_tensor_descriptor* a, ck_tensor_unary op_a,
                                              const ck_tensor_descriptor* d,
                                              ck_tensor_operation** operation) {
    return create(__func__, operation,
                  [&] { return elementwise({operand("A", a, op_a)}, output(d), {}, {}); });
}

ck_tensor_status ck_tensor_create_elementwise_binary(const ck_tensor_descriptor* a, ck_tensor_unary op_a,
                                                     const ck_tensor_descriptor* b, ck_tensor_unary op_b,
                                                     const ck_tensor_descriptor* d, ck_tensor_binary op_ab,
                                                     ck_tensor_operation** operation) {
    return create(__func__, operation, [&] {
        return elementwise({operand("A", a, op_a), operand("B", b, op_b)}, output(d), binary(op_ab), {});
    });
}

ck_tensor_status ck_tensor_create_elementwise_trinary(const ck_tensor_descriptor* a, ck_tensor_unary op_a,
                                                      const ck_tensor_descriptor* b, ck_tensor_unary op_b,
                                                      const ck_tensor_descriptor* c, ck_tensor_unary op_c,
                                                      const ck_tensor_descriptor* d, ck_tensor_binary op_ab,
                                                      ck_tensor_binary op_abc,
                                                      ck_tensor_operation** operation) {
    return create(__func__, operation, [&] {
        return elementwise({operand("A", a, op_a), operand("B", b, op_b), operand("C", c, op_c)}, output(d),
                           binary(op_ab), binary(op_abc));
    });
}

ck_tensor_status ck_tensor_create_reduction(const ck_tensor_descriptor* a, ck_tensor_unary op_a,
                                            const ck_tensor_descriptor* c, ck_tensor_unary op_c,
                                            const ck_tensor_descriptor* d, ck_tensor_binary op,
                                            ck_tensor_operation** operation) {
    return create(__func__, operation, [&] {
        return reduction(operand("A", a, op_a), operand("C", c, op_c), output(d), binary(op));
    });
}

ck_tensor_status ck_tensor_destroy_operation(ck_tensor_operation* operation) { return destroy(operation); }

ck_tensor_status ck_tensor_count_candidates(const ck_tensor_operation* operation, int32_t* count) {
    return guarded(
        __func__, [&] { required(count, "count") = count_candidates(required(operation, "the operation")); });
}

ck_tensor_status ck_tensor_create_preference(ck_tensor_choice choice, ck_tensor_preference** preference) {
    return create(__func__, preference, [&] {
        return Preference{within(choice, CK_TENSOR_BY_TIMING, "ck_tensor_choice") == CK_TENSOR_BY_TIMING};
    });
}

ck_tensor_status ck_tensor_prefer_cache(ck_tensor_preference* preference, int use_cache) {
    return guarded(__func__, [&] { required(preference, "the preference").use_cache = use_cache != 0; });
}

ck_tensor_status ck_tensor_prefer_candidate(ck_tensor_preference* preference, int32_t index) {
    return guarded(__func__, [&] {
        if (index < -1) fail(CK_TENSOR_INVALID_ARGUMENT, "the index is %d, and must be at least -1", index);
        required(preference, "the preference").candidate = index;
    });
}

ck_tensor_status ck_tensor_destroy_preference(ck_tensor_preference* preference) {
    return destroy(preference);
}

ck_tensor_status ck_tensor_estimate_workspace(const ck_tensor_operation* operation,
                                              const ck_tensor_preference* preference, size_t* least,
                                              size_t* most) {
    return guarded(__func__, [&] {
        const WorkspaceRange range =
            estimate_workspace(required(operation, "the operation"), or_default(preference));
        if (least) *least = range.least;
        if (most) *most = range.most;
    });
}

ck_tensor_status ck_tensor_create_plan(ck_tensor_handle* handle, const ck_tensor_operation* operation,
                                       const ck_tensor_preference* preference, size_t workspace_limit,
                                       ck_tensor_plan** plan) {
    return create(__func__, plan, [&] {
        return make_plan(required(handle, "the handle"), required(operation, "the operation"),
                         or_default(preference), workspace_limit);
    });
}

ck_tensor_status ck_tensor_get_plan_workspace(const ck_tensor_plan* plan, size_t* bytes) {
    return guarded(__func__, [&] { required(bytes, "bytes") = required(plan, "the plan").workspace_bytes; });
}

ck_tensor_status ck_tensor_get_plan_kernel(const ck_tensor_plan* plan, const char** name) {
    return guarded(__func__, [&] { required(name, "name") = required(plan, "the plan").name.c_str(); });
}

ck_tensor_status ck_tensor_destroy_plan(ck_tensor_plan* plan) { return destroy(plan); }

ck_tensor_status ck_tensor_contract(const ck_tensor_plan* plan, ck_tensor_scalar alpha, const void* a,
                                    const void* b, ck_tensor_scalar beta, const void* c, void* d,
                                    void* workspace, size_t workspace_bytes, ck_tensor_stream stream) {
    return run(__func__, plan, Kind::Contraction,
               {{a, b, c}, d, scalar(alpha), scalar(beta), {}, workspace, workspace_bytes, stream});
}

ck_tensor_status ck_tensor_contract_trinary(const ck_tensor_plan* plan, ck_tensor_scalar alpha, const void* a,
                                            const void* b, const void* c, ck_tensor_scalar beta,
                                            const void* d, void* e, void* workspace, size_t workspace_bytes,
                                            ck_tensor_stream stream) {
    return run(__func__, plan, Kind::TrinaryContraction,
               {{a, b, c, d}, e, scalar(alpha), scalar(beta), {}, workspace, workspace_bytes, stream});
}

ck_tensor_status ck_tensor_permute(const ck_tensor_plan* plan, double alpha, const void* a, void* d,
                                   ck_tensor_stream stream) {
    return run(__func__, plan, Kind::Permutation, {{a}, d, {alpha}, {}, {}, nullptr, 0, stream});
}

ck_tensor_status ck_tensor_elementwise_binary(const ck_tensor_plan* plan, double alpha, const void* a,
                                              double beta, const void* b, void* d, ck_tensor_stream stream) {
    return run(__func__, plan, Kind::Binary, {{a, b}, d, {alpha}, {beta}, {}, nullptr, 0, stream});
}

ck_tensor_status ck_tensor_elementwise_trinary(const ck_tensor_plan* plan, double alpha, const void* a,
                                               double beta, const void* b, double gamma, const void* c,
                                               void* d, ck_tensor_stream stream) {
    return run(__func__, plan, Kind::Trinary, {{a, b, c}, d, {alpha}, {beta}, {gamma}, nullptr, 0, stream});
}

ck_tensor_status ck_tensor_reduce(const ck_tensor_plan* plan, double alpha, const void* a, double beta,
                                  const void* c, void* d, void* workspace, size_t workspace_bytes,
                                  ck_tensor_stream stream) {
    return run(__func__, plan, Kind::Reduction,
               {{a, c}, d, {alpha}, {beta}, {}, workspace, workspace_bytes, stream});
}
