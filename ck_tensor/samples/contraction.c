// D[m, n] = 2 * sum over k of A[m, k] * B[k, n], plus D[m, n] as it was.
#include "sample.h"

int main(void) {
    const float a[] = {1, 2, 3, 4, 5, 6}, b[] = {1, 0, 1, 0, 1, 0}, d[] = {10, 20, 30, 40};
    const float expected[] = {22, 36, 36, 48};

    ck_tensor_descriptor* mk = describe("mk", (int64_t[]){2, 3});
    ck_tensor_descriptor* kn = describe("kn", (int64_t[]){3, 2});
    ck_tensor_descriptor* mn = describe("mn", (int64_t[]){2, 2});
    ck_tensor_operation* operation;
    check(ck_tensor_create_contraction(mk, CK_TENSOR_IDENTITY, kn, CK_TENSOR_IDENTITY, mn, CK_TENSOR_IDENTITY,
                                       mn, &operation));
    check(ck_tensor_destroy_descriptor(mk));
    check(ck_tensor_destroy_descriptor(kn));
    check(ck_tensor_destroy_descriptor(mn));

    ck_tensor_plan* plan = plan_of(operation);
    size_t bytes;
    check(ck_tensor_get_plan_workspace(plan, &bytes));
    const ck_tensor_scalar alpha = {2, 0}, beta = {1, 0};
    void* result = to_device(d, sizeof d);
    check(ck_tensor_contract(plan, alpha, to_device(a, sizeof a), to_device(b, sizeof b), beta, result,
                             result, device_allocate(bytes), bytes, NULL));
    check(ck_tensor_destroy_plan(plan));
    return compare(result, expected, sizeof expected);
}
