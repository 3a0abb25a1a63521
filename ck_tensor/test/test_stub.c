// Every call of the stub returns "not supported", and creates nothing.
#include <stdio.h>
#include <string.h>

#include "ck_tensor/ck_tensor.h"

int main(void) {
    const ck_tensor_scalar zero = {0, 0};
    ck_tensor_handle* handle = (ck_tensor_handle*)&handle;
    const ck_tensor_status statuses[] = {
        ck_tensor_set_log_level(CK_TENSOR_LOG_OFF),
        ck_tensor_set_log_sink(0, 0),
        ck_tensor_create_handle(&handle),
        ck_tensor_destroy_handle(0),
        ck_tensor_read_plan_cache(0, 0),
        ck_tensor_write_plan_cache(0, 0),
        ck_tensor_get_cache_counts(0, 0),
        ck_tensor_create_descriptor(0, 0, 0, 0, 0, 0),
        ck_tensor_destroy_descriptor(0),
        ck_tensor_create_contraction(0, 0, 0, 0, 0, 0, 0, 0),
        ck_tensor_create_trinary_contraction(0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
        ck_tensor_create_permutation(0, 0, 0, 0),
        ck_tensor_create_elementwise_binary(0, 0, 0, 0, 0, 0, 0),
        ck_tensor_create_elementwise_trinary(0, 0, 0, 0, 0, 0, 0, 0, 0, 0),
        ck_tensor_create_reduction(0, 0, 0, 0, 0, 0, 0),
        ck_tensor_destroy_operation(0),
        ck_tensor_count_candidates(0, 0),
        ck_tensor_create_preference(0, 0),
        ck_tensor_prefer_cache(0, 0),
        ck_tensor_prefer_candidate(0, 0),
        ck_tensor_destroy_preference(0),
        ck_tensor_estimate_workspace(0, 0, 0, 0),
        ck_tensor_create_plan(0, 0, 0, 0, 0),
        ck_tensor_get_plan_workspace(0, 0),
        ck_tensor_get_plan_kernel(0, 0),
        ck_tensor_destroy_plan(0),
        ck_tensor_contract(0, zero, 0, 0, zero, 0, 0, 0, 0, 0),
        ck_tensor_contract_trinary(0, zero, 0, 0, 0, zero, 0, 0, 0, 0, 0),
        ck_tensor_permute(0, 0, 0, 0, 0),
        ck_tensor_elementwise_binary(0, 0, 0, 0, 0, 0, 0),
        ck_tensor_elementwise_trinary(0, 0, 0, 0, 0, 0, 0, 0, 0),
        ck_tensor_reduce(0, 0, 0, 0, 0, 0, 0, 0, 0),
    };
    for (size_t call = 0; call < sizeof statuses / sizeof *statuses; ++call) {
        const char* name = ck_tensor_status_name(statuses[call]);
        if (strcmp(name, "not supported") == 0) continue;
        fprintf(stderr, "call %zu gave: %s\n", call, name);
        return 1;
    }
    return handle != NULL;
}
