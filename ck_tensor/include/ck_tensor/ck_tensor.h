// Tensor contraction, permutation, element-wise operations and reduction on a GPU.
//
// Describe the tensors, then the operation. Make a plan of it, and run the plan on a stream.
//
// A call that fails logs the reason, and sets the object that it was to create to null. No object refers to
// another, so they may be destroyed in any order. Destroying null does nothing.
//
// Any call may be made from any thread, and threads may share every object. The two exceptions are an object
// that is being destroyed, and a preference that is being changed. Runs that overlap need a workspace each.
#pragma once

#include "ck_tensor/types.h"
#include "ck_tensor/version.h"

#ifdef __cplusplus
extern "C" {
#endif

// Such as "not supported". The string lasts as long as the program.
const char* ck_tensor_status_name(ck_tensor_status status);

// The process has one log. At first it writes errors to stderr, and a null sink restores that place.
// A sink is called by one thread at a time, and never after another has been set.
ck_tensor_status ck_tensor_set_log_level(ck_tensor_log_level level);
ck_tensor_status ck_tensor_set_log_sink(ck_tensor_log_sink sink, void* context);

// A handle holds a plan cache.
ck_tensor_status ck_tensor_create_handle(ck_tensor_handle** handle);
ck_tensor_status ck_tensor_destroy_handle(ck_tensor_handle* handle);

// Reading adds the file's entries. A damaged or foreign file gives CK_TENSOR_BAD_FILE, and adds none.
ck_tensor_status ck_tensor_read_plan_cache(ck_tensor_handle* handle, const char* path);
ck_tensor_status ck_tensor_write_plan_cache(const ck_tensor_handle* handle, const char* path);
ck_tensor_status ck_tensor_get_cache_counts(const ck_tensor_handle* handle, ck_tensor_cache_counts* counts);

// A mode's name is any number, such as 'm'. Operations match modes by name. Strides are in elements and not
// negative. With null strides the tensor is packed and column-major: the first mode has a stride of 1.
ck_tensor_status ck_tensor_create_descriptor(ck_tensor_type type, int32_t rank, const int32_t* modes,
                                             const int64_t* lengths, const int64_t* strides,
                                             ck_tensor_descriptor** descriptor);
ck_tensor_status ck_tensor_destroy_descriptor(ck_tensor_descriptor* descriptor);

// D = alpha * op_a(A) * op_b(B) + beta * op_c(C), summed over the modes that D lacks. `c` may be null.
ck_tensor_status ck_tensor_create_contraction(const ck_tensor_descriptor* a, ck_tensor_unary op_a,
                                              const ck_tensor_descriptor* b, ck_tensor_unary op_b,
                                              const ck_tensor_descriptor* c, ck_tensor_unary op_c,
                                              const ck_tensor_descriptor* d, ck_tensor_operation** operation);

// E = alpha * op_a(A) * op_b(B) * op_c(C) + beta * op_d(D), summed over the modes that E lacks. `d` may be
// null.
ck_tensor_status ck_tensor_create_trinary_contraction(const ck_tensor_descriptor* a, ck_tensor_unary op_a,
                                                      const ck_tensor_descriptor* b, ck_tensor_unary op_b,
                                                      const ck_tensor_descriptor* c, ck_tensor_unary op_c,
                                                      const ck_tensor_descriptor* d, ck_tensor_unary op_d,
                                                      const ck_tensor_descriptor* e,
                                                      ck_tensor_operation** operation);

// D = alpha * op_a(A). Here and in the next two, an input is repeated along the modes of D that it lacks.
ck_tensor_status ck_tensor_create_permutation(const ck_tensor_descriptor* a, ck_tensor_unary op_a,
                                              const ck_tensor_descriptor* d, ck_tensor_operation** operation);

// D = op_ab(alpha * op_a(A), beta * op_b(B))
ck_tensor_status ck_tensor_create_elementwise_binary(const ck_tensor_descriptor* a, ck_tensor_unary op_a,
                                                     const ck_tensor_descriptor* b, ck_tensor_unary op_b,
                                                     const ck_tensor_descriptor* d, ck_tensor_binary op_ab,
                                                     ck_tensor_operation** operation);

// D = op_abc(op_ab(alpha * op_a(A), beta * op_b(B)), gamma * op_c(C))
ck_tensor_status ck_tensor_create_elementwise_trinary(const ck_tensor_descriptor* a, ck_tensor_unary op_a,
                                                      const ck_tensor_descriptor* b, ck_tensor_unary op_b,
                                                      const ck_tensor_descriptor* c, ck_tensor_unary op_c,
                                                      const ck_tensor_descriptor* d, ck_tensor_binary op_ab,
                                                      ck_tensor_binary op_abc,
                                                      ck_tensor_operation** operation);

// D = alpha * (op of op_a(A) over the modes that D lacks) + beta * op_c(C). `c` may be null.
ck_tensor_status ck_tensor_create_reduction(const ck_tensor_descriptor* a, ck_tensor_unary op_a,
                                            const ck_tensor_descriptor* c, ck_tensor_unary op_c,
                                            const ck_tensor_descriptor* d, ck_tensor_binary op,
                                            ck_tensor_operation** operation);

ck_tensor_status ck_tensor_destroy_operation(ck_tensor_operation* operation);

// How many kernels of this build can run the operation.
ck_tensor_status ck_tensor_count_candidates(const ck_tensor_operation* operation, int32_t* count);

// Timing waits for the device. It runs on memory of its own, as large as the tensors, and never on the
// caller's.
ck_tensor_status ck_tensor_create_preference(ck_tensor_choice choice, ck_tensor_preference** preference);
// With 0, a plan neither reads nor changes the plan cache.
ck_tensor_status ck_tensor_prefer_cache(ck_tensor_preference* preference, int use_cache);
// Takes the candidate at this place in the rule's order, with no choice and no cache. -1 undoes that.
ck_tensor_status ck_tensor_prefer_candidate(ck_tensor_preference* preference, int32_t index);
ck_tensor_status ck_tensor_destroy_preference(ck_tensor_preference* preference);

// With `least` bytes some candidate can run, and with `most` every one can. Either may be null.
// Here and in the next call, a null preference chooses by the rule, with the cache.
ck_tensor_status ck_tensor_estimate_workspace(const ck_tensor_operation* operation,
                                              const ck_tensor_preference* preference, size_t* least,
                                              size_t* most);

ck_tensor_status ck_tensor_create_plan(ck_tensor_handle* handle, const ck_tensor_operation* operation,
                                       const ck_tensor_preference* preference, size_t workspace_limit,
                                       ck_tensor_plan** plan);
ck_tensor_status ck_tensor_get_plan_workspace(const ck_tensor_plan* plan, size_t* bytes);
// The name lasts as long as the plan. A trinary contraction has two, joined by " + ".
ck_tensor_status ck_tensor_get_plan_kernel(const ck_tensor_plan* plan, const char** name);
ck_tensor_status ck_tensor_destroy_plan(ck_tensor_plan* plan);

// These queue the work on the stream, and do not wait. The pointers are memory of the current device.
//
// The term that beta scales in a contraction or a reduction is not read if beta is 0, and may then be null.
// That term, or any input of an element-wise operation, may be the output if it has the output's strides.
// No other input may share memory with the output.
ck_tensor_status ck_tensor_contract(const ck_tensor_plan* plan, ck_tensor_scalar alpha, const void* a,
                                    const void* b, ck_tensor_scalar beta, const void* c, void* d,
                                    void* workspace, size_t workspace_bytes, ck_tensor_stream stream);
ck_tensor_status ck_tensor_contract_trinary(const ck_tensor_plan* plan, ck_tensor_scalar alpha, const void* a,
                                            const void* b, const void* c, ck_tensor_scalar beta,
                                            const void* d, void* e, void* workspace, size_t workspace_bytes,
                                            ck_tensor_stream stream);
ck_tensor_status ck_tensor_permute(const ck_tensor_plan* plan, double alpha, const void* a, void* d,
                                   ck_tensor_stream stream);
ck_tensor_status ck_tensor_elementwise_binary(const ck_tensor_plan* plan, double alpha, const void* a,
                                              double beta, const void* b, void* d, ck_tensor_stream stream);
ck_tensor_status ck_tensor_elementwise_trinary(const ck_tensor_plan* plan, double alpha, const void* a,
                                               double beta, const void* b, double gamma, const void* c,
                                               void* d, ck_tensor_stream stream);
ck_tensor_status ck_tensor_reduce(const ck_tensor_plan* plan, double alpha, const void* a, double beta,
                                  const void* c, void* d, void* workspace, size_t workspace_bytes,
                                  ck_tensor_stream stream);

#ifdef __cplusplus
}
#endif
