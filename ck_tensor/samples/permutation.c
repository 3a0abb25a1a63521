// D[j, i] = A[i, j]
#include "sample.h"

int main(void) {
    const float a[] = {1, 2, 3, 4, 5, 6}, expected[] = {1, 3, 5, 2, 4, 6};

    ck_tensor_descriptor* ij = describe("ij", (int64_t[]){2, 3});
    ck_tensor_descriptor* ji = describe("ji", (int64_t[]){3, 2});
    ck_tensor_operation* operation;
    check(ck_tensor_create_permutation(ij, CK_TENSOR_IDENTITY, ji, &operation));
    check(ck_tensor_destroy_descriptor(ij));
    check(ck_tensor_destroy_descriptor(ji));

    ck_tensor_plan* plan = plan_of(operation);
    void* result = device_allocate(sizeof expected);
    check(ck_tensor_permute(plan, 1, to_device(a, sizeof a), result, NULL));
    check(ck_tensor_destroy_plan(plan));
    return compare(result, expected, sizeof expected);
}
