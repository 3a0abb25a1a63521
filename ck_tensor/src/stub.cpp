// The API of a build for no GPU. A program links and loads, and learns from its first call that it cannot
// run.
#include "ck_tensor/ck_tensor.h"

namespace {

using Status = ck_tensor_status;
using Tensor = const ck_tensor_descriptor*;
using Plan = const ck_tensor_plan*;
using Unary = ck_tensor_unary;
using Binary = ck_tensor_binary;
using Scalar = ck_tensor_scalar;
using Stream = ck_tensor_stream;
using In = const void*;

constexpr Status unsupported = CK_TENSOR_NOT_SUPPORTED;

template <typename Object>
Status none(Object** result) {
    if (result) *result = nullptr;
    return unsupported;
}

} // namespace

// With C linkage, a signature that differs from the header's is an error, and not an overload.
extern "C" {

Status ck_tensor_set_log_level(ck_tensor_log_level) { return unsupported; }
Status ck_tensor_set_log_sink(ck_tensor_log_sink, void*) { return unsupported; }

Status ck_tensor_create_handle(ck_tensor_handle** handle) { return none(handle); }
Status ck_tensor_destroy_handle(ck_tensor_handle*) { return unsupported; }
Status ck_tensor_read_plan_cache(ck_tensor_handle*, const char*) { return unsupported; }
Status ck_tensor_write_plan_cache(const ck_tensor_handle*, const char*) { return unsupported; }
Status ck_tensor_get_cache_counts(const ck_tensor_handle*, ck_tensor_cache_counts*) { return unsupported; }

Status ck_tensor_create_descriptor(ck_tensor_type, int32_t, const int32_t*, const int64_t*, const int64_t*,
                                   ck_tensor_descriptor** descriptor) {
    return none(descriptor);
}
Status ck_tensor_destroy_descriptor(ck_tensor_descriptor*) { return unsupported; }

Status ck_tensor_create_contraction(Tensor, Unary, Tensor, Unary, Tensor, Unary, Tensor,
                                    ck_tensor_operation** operation) {
    return none(operation);
}
Status ck_tensor_create_trinary_contraction(Tensor, Unary, Tensor, Unary, Tensor, Unary, Tensor, Unary,
                                            Tensor, ck_tensor_operation** operation) {
    return none(operation);
}
Status ck_tensor_create_permutation(Tensor, Unary, Tensor, ck_tensor_operation** operation) {
    return none(operation);
}
Status ck_tensor_create_elementwise_binary(Tensor, Unary, Tensor, Unary, Tensor, Binary,
                                           ck_tensor_operation** operation) {
    return none(operation);
}
Status ck_tensor_create_elementwise_trinary(Tensor, Unary, Tensor, Unary, Tensor, Unary, Tensor, Binary,
                                            Binary, ck_tensor_operation** operation) {
    return none(operation);
}
Status ck_tensor_create_reduction(Tensor, Unary, Tensor, Unary, Tensor, Binary,
                                  ck_tensor_operation** operation) {
    return none(operation);
}
Status ck_tensor_destroy_operation(ck_tensor_operation*) { return unsupported; }
Status ck_tensor_count_candidates(const ck_tensor_operation*, int32_t*) { return unsupported; }

Status ck_tensor_create_preference(ck_tensor_choice, ck_tensor_preference** preference) {
    return none(preference);
}
Status ck_tensor_prefer_cache(ck_tensor_preference*, int) { return unsupported; }
Status ck_tensor_prefer_candidate(ck_tensor_preference*, int32_t) { return unsupported; }
Status ck_tensor_destroy_preference(ck_tensor_preference*) { return unsupported; }

Status ck_tensor_estimate_workspace(const ck_tensor_operation*, const ck_tensor_preference*, size_t*,
                                    size_t*) {
    return unsupported;
}
Status ck_tensor_create_plan(ck_tensor_handle*, const ck_tensor_operation*, const ck_tensor_preference*,
                             size_t, ck_tensor_plan** plan) {
    return none(plan);
}
Status ck_tensor_get_plan_workspace(Plan, size_t*) { return unsupported; }
Status ck_tensor_get_plan_kernel(Plan, const char**) { return unsupported; }
Status ck_tensor_destroy_plan(ck_tensor_plan*) { return unsupported; }

Status ck_tensor_contract(Plan, Scalar, In, In, Scalar, In, void*, void*, size_t, Stream) {
    return unsupported;
}
Status ck_tensor_contract_trinary(Plan, Scalar, In, In, In, Scalar, In, void*, void*, size_t, Stream) {
    return unsupported;
}
Status ck_tensor_permute(Plan, double, In, void*, Stream) { return unsupported; }
Status ck_tensor_elementwise_binary(Plan, double, In, double, In, void*, Stream) { return unsupported; }
Status ck_tensor_elementwise_trinary(Plan, double, In, double, In, double, In, void*, Stream) {
    return unsupported;
}
Status ck_tensor_reduce(Plan, double, In, double, In, void*, void*, size_t, Stream) { return unsupported; }
}
