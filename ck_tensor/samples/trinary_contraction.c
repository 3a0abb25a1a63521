// E[i] = sum over j and k of A[i, j] * B[j, k] * C[k]. The library starts with B and C, which is cheaper.
#include "sample.h"

int main(void) {
    const float a[] = {1, 2, 3, 4}, b[] = {1, 0, 0, 1, 1, 1}, c[] = {1, 2, 3};
    const float expected[] = {19, 28};

    ck_tensor_descriptor* ij = describe("ij", (int64_t[]){2, 2});
    ck_tensor_descriptor* jk = describe("jk", (int64_t[]){2, 3});
    ck_tensor_descriptor* k = describe("k", (int64_t[]){3});
    ck_tensor_descriptor* i = describe("i", (int64_t[]){2});
    const ck_tensor_unary same = CK_TENSOR_IDENTITY;
    ck_tensor_operation* operation;
    check(ck_tensor_create_trinary_contraction(ij, same, jk, same, k, same, NULL, same, i, &operation));
    check(ck_tensor_destroy_descriptor(ij));
    check(ck_tensor_destroy_descriptor(jk));
    check(ck_tensor_destroy_descriptor(k));
    check(ck_tensor_destroy_descriptor(i));

    ck_tensor_plan* plan = plan_of(operation);
    size_t bytes;
    check(ck_tensor_get_plan_workspace(plan, &bytes));
    const ck_tensor_scalar alpha = {1, 0}, beta = {0, 0};
    void* result = device_allocate(sizeof expected);
    check(ck_tensor_contract_trinary(plan, alpha, to_device(a, sizeof a), to_device(b, sizeof b),
                                     to_device(c, sizeof c), beta, NULL, result, device_allocate(bytes),
                                     bytes, NULL));
    check(ck_tensor_destroy_plan(plan));
    return compare(result, expected, sizeof expected);
}
