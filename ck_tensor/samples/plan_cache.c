// Times the kernels for a transpose once. A second handle, as in a later run, reads the choice from a file.
#include "sample.h"

static uint64_t hits_in_planning(ck_tensor_handle* handle, const ck_tensor_operation* operation) {
    ck_tensor_preference* timing;
    ck_tensor_plan* plan;
    const char* kernel;
    ck_tensor_cache_counts counts;
    check(ck_tensor_create_preference(CK_TENSOR_BY_TIMING, &timing));
    check(ck_tensor_create_plan(handle, operation, timing, 0, &plan));
    check(ck_tensor_get_plan_kernel(plan, &kernel));
    check(ck_tensor_get_cache_counts(handle, &counts));
    printf("%s: %s\n", counts.hits ? "from the cache" : "timed", kernel);
    check(ck_tensor_destroy_plan(plan));
    check(ck_tensor_destroy_preference(timing));
    return counts.hits;
}

int main(void) {
    const char* path = "sample.plans";
    ck_tensor_descriptor* ij = describe("ij", (int64_t[]){100, 70});
    ck_tensor_descriptor* ji = describe("ji", (int64_t[]){70, 100});
    ck_tensor_operation* operation;
    check(ck_tensor_create_permutation(ij, CK_TENSOR_IDENTITY, ji, &operation));
    check(ck_tensor_destroy_descriptor(ij));
    check(ck_tensor_destroy_descriptor(ji));

    ck_tensor_handle *first, *second;
    check(ck_tensor_create_handle(&first));
    const uint64_t first_hits = hits_in_planning(first, operation);
    check(ck_tensor_write_plan_cache(first, path));
    check(ck_tensor_destroy_handle(first));

    check(ck_tensor_create_handle(&second));
    check(ck_tensor_read_plan_cache(second, path));
    const uint64_t second_hits = hits_in_planning(second, operation);
    check(ck_tensor_destroy_handle(second));

    check(ck_tensor_destroy_operation(operation));
    remove(path);
    return first_hits == 0 && second_hits == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
