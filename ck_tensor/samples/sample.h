// The steps that every sample takes. A sample leaves its device memory to the end of the process.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ck_tensor/ck_tensor.h>

#include "device_memory.h"

// The library has already written the reason to stderr.
static inline void check(ck_tensor_status status) {
    if (status == CK_TENSOR_SUCCESS) return;
    fprintf(stderr, "failed: %s\n", ck_tensor_status_name(status));
    exit(EXIT_FAILURE);
}

// A packed, column-major tensor of floats, with a letter for each mode.
static inline ck_tensor_descriptor* describe(const char* letters, const int64_t* lengths) {
    int32_t modes[CK_TENSOR_MAX_RANK], rank = 0;
    for (; letters[rank]; ++rank) modes[rank] = letters[rank];
    ck_tensor_descriptor* descriptor;
    check(ck_tensor_create_descriptor(CK_TENSOR_F32, rank, modes, lengths, NULL, &descriptor));
    return descriptor;
}

// By the rule, with as much workspace as any kernel can use. The plan needs nothing else, so the operation is
// destroyed here.
static inline ck_tensor_plan* plan_of(ck_tensor_operation* operation) {
    ck_tensor_handle* handle;
    ck_tensor_plan* plan;
    size_t most;
    check(ck_tensor_create_handle(&handle));
    check(ck_tensor_estimate_workspace(operation, NULL, NULL, &most));
    check(ck_tensor_create_plan(handle, operation, NULL, most, &plan));
    check(ck_tensor_destroy_operation(operation));
    check(ck_tensor_destroy_handle(handle));
    return plan;
}

// Prints a result, and gives main() its exit status.
static inline int compare(const void* device, const float* expected, size_t bytes) {
    float* result = malloc(bytes);
    if (!result) return EXIT_FAILURE;
    to_host(result, device, bytes);
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < bytes / sizeof(float); ++i) {
        printf("%g, expected %g\n", result[i], expected[i]);
        if (result[i] != expected[i]) status = EXIT_FAILURE;
    }
    free(result);
    return status;
}
