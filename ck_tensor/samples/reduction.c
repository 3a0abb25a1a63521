// D[i] = the maximum over j of |A[i, j]|
#include "sample.h"

int main(void) {
    const float a[] = {1, -8, -7, 4, 5, 6}, expected[] = {7, 8};

    ck_tensor_descriptor* ij = describe("ij", (int64_t[]){2, 3});
    ck_tensor_descriptor* i = describe("i", (int64_t[]){2});
    ck_tensor_operation* operation;
    check(ck_tensor_create_reduction(ij, CK_TENSOR_ABS, NULL, CK_TENSOR_IDENTITY, i, CK_TENSOR_MAX,
                                     &operation));
    check(ck_tensor_destroy_descriptor(ij));
    check(ck_tensor_destroy_descriptor(i));

    ck_tensor_plan* plan = plan_of(operation);
    size_t bytes;
    check(ck_tensor_get_plan_workspace(plan, &bytes));
    void* result = device_allocate(sizeof expected);
    check(ck_tensor_reduce(plan, 1, to_device(a, sizeof a), 0, NULL, result, device_allocate(bytes), bytes,
                           NULL));
    check(ck_tensor_destroy_plan(plan));
    return compare(result, expected, sizeof expected);
}
