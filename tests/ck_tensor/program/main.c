// Plans a matrix product, which needs no GPU, and prints the first status that is not a success.
#include <ck_tensor/ck_tensor.h>
#include <stdio.h>

int main(void) {
    const int32_t modes[3][2] = {{'m', 'k'}, {'k', 'n'}, {'m', 'n'}};
    const int64_t lengths[2] = {64, 64};
    const ck_tensor_unary same = CK_TENSOR_IDENTITY;
    ck_tensor_handle* handle = NULL;
    ck_tensor_descriptor* t[3] = {NULL, NULL, NULL};
    ck_tensor_operation* product = NULL;
    ck_tensor_plan* plan = NULL;

    ck_tensor_status status = ck_tensor_create_handle(&handle);
    for (int i = 0; i < 3 && !status; ++i)
        status = ck_tensor_create_descriptor(CK_TENSOR_F32, 2, modes[i], lengths, NULL, &t[i]);
    if (!status) status = ck_tensor_create_contraction(t[0], same, t[1], same, NULL, same, t[2], &product);
    if (!status) status = ck_tensor_create_plan(handle, product, NULL, 0, &plan);
    puts(ck_tensor_status_name(status));
    return 0;
}
