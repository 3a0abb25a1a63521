// D[i, j] = min(A[i] * B[j], C), where C is a tensor of rank 0.
#include "sample.h"

int main(void) {
    const float a[] = {1, 2}, b[] = {3, 4, 5}, c = 7, expected[] = {3, 6, 4, 7, 5, 7};

    ck_tensor_descriptor* i = describe("i", (int64_t[]){2});
    ck_tensor_descriptor* j = describe("j", (int64_t[]){3});
    ck_tensor_descriptor* scalar = describe("", NULL);
    ck_tensor_descriptor* ij = describe("ij", (int64_t[]){2, 3});
    const ck_tensor_unary same = CK_TENSOR_IDENTITY;
    ck_tensor_operation* operation;
    check(ck_tensor_create_elementwise_trinary(i, same, j, same, scalar, same, ij, CK_TENSOR_MULTIPLY,
                                               CK_TENSOR_MIN, &operation));
    check(ck_tensor_destroy_descriptor(i));
    check(ck_tensor_destroy_descriptor(j));
    check(ck_tensor_destroy_descriptor(scalar));
    check(ck_tensor_destroy_descriptor(ij));

    ck_tensor_plan* plan = plan_of(operation);
    void* result = device_allocate(sizeof expected);
    check(ck_tensor_elementwise_trinary(plan, 1, to_device(a, sizeof a), 1, to_device(b, sizeof b), 1,
                                        to_device(&c, sizeof c), result, NULL));
    check(ck_tensor_destroy_plan(plan));
    return compare(result, expected, sizeof expected);
}
