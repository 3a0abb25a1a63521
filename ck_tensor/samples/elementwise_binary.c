// D[i, j] = relu(A[i, j]) + 10 * B[j]
#include "sample.h"

int main(void) {
    const float a[] = {1, -2, 3, -4, 5, -6}, b[] = {1, 2, 3}, expected[] = {11, 10, 23, 20, 35, 30};

    ck_tensor_descriptor* ij = describe("ij", (int64_t[]){2, 3});
    ck_tensor_descriptor* j = describe("j", (int64_t[]){3});
    ck_tensor_operation* operation;
    check(ck_tensor_create_elementwise_binary(ij, CK_TENSOR_RELU, j, CK_TENSOR_IDENTITY, ij, CK_TENSOR_ADD,
                                              &operation));
    check(ck_tensor_destroy_descriptor(ij));
    check(ck_tensor_destroy_descriptor(j));

    ck_tensor_plan* plan = plan_of(operation);
    void* result = device_allocate(sizeof expected);
    check(ck_tensor_elementwise_binary(plan, 1, to_device(a, sizeof a), 10, to_device(b, sizeof b), result,
                                       NULL));
    check(ck_tensor_destroy_plan(plan));
    return compare(result, expected, sizeof expected);
}
