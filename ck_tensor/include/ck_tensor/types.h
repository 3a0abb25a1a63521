// The types of ck_tensor's API. C11 and C++, with no need of HIP's headers.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The most modes of one tensor. An operation has limits of its own.
#define CK_TENSOR_MAX_RANK 32

// A workspace's address must be a multiple of this. What hipMalloc gives is.
#define CK_TENSOR_WORKSPACE_ALIGNMENT 256

typedef enum ck_tensor_status {
    CK_TENSOR_SUCCESS = 0,
    CK_TENSOR_INVALID_ARGUMENT = 1,
    CK_TENSOR_NOT_SUPPORTED = 2,
    CK_TENSOR_WORKSPACE_TOO_SMALL = 3,
    CK_TENSOR_OUT_OF_MEMORY = 4,
    CK_TENSOR_DEVICE_ERROR = 5,
    CK_TENSOR_IO_ERROR = 6,
    CK_TENSOR_BAD_FILE = 7,
    CK_TENSOR_INTERNAL_ERROR = 8
} ck_tensor_status;

// Arithmetic on the 16-bit types is done in float. A complex element is its real part, then its imaginary
// one.
typedef enum ck_tensor_type {
    CK_TENSOR_F16 = 0,
    CK_TENSOR_BF16 = 1,
    CK_TENSOR_F32 = 2,
    CK_TENSOR_F64 = 3,
    CK_TENSOR_COMPLEX_F32 = 4,
    CK_TENSOR_COMPLEX_F64 = 5
} ck_tensor_type;

// Applied to each element of an input as it is read. A complex tensor takes only the first three.
typedef enum ck_tensor_unary {
    CK_TENSOR_IDENTITY = 0,
    CK_TENSOR_NEGATE = 1,
    CK_TENSOR_CONJUGATE = 2,
    CK_TENSOR_ABS = 3,
    CK_TENSOR_SQRT = 4,
    CK_TENSOR_RECIPROCAL = 5,
    CK_TENSOR_RELU = 6,
    CK_TENSOR_SIGMOID = 7,
    CK_TENSOR_TANH = 8,
    CK_TENSOR_EXP = 9,
    CK_TENSOR_LOG = 10,
    CK_TENSOR_SIN = 11,
    CK_TENSOR_COS = 12
} ck_tensor_unary;

typedef enum ck_tensor_binary {
    CK_TENSOR_ADD = 0,
    CK_TENSOR_MULTIPLY = 1,
    CK_TENSOR_MIN = 2,
    CK_TENSOR_MAX = 3
} ck_tensor_binary;

// How a plan picks its kernel: by an estimate that costs nothing, or by running each candidate.
typedef enum ck_tensor_choice { CK_TENSOR_BY_RULE = 0, CK_TENSOR_BY_TIMING = 1 } ck_tensor_choice;

// Each level includes those before it.
typedef enum ck_tensor_log_level {
    CK_TENSOR_LOG_OFF = 0,
    CK_TENSOR_LOG_ERROR = 1,
    CK_TENSOR_LOG_WARNING = 2,
    CK_TENSOR_LOG_INFO = 3
} ck_tensor_log_level;

// `call` is the API function's name. Both strings last only until the sink returns.
typedef void (*ck_tensor_log_sink)(ck_tensor_log_level level, const char* call, const char* message,
                                   void* context);

// For a real type, `imaginary` must be 0.
typedef struct ck_tensor_scalar {
    double real;
    double imaginary;
} ck_tensor_scalar;

typedef struct ck_tensor_cache_counts {
    uint64_t entries;
    uint64_t hits;
    uint64_t misses;
} ck_tensor_cache_counts;

// A hipStream_t. Null is the default stream.
typedef void* ck_tensor_stream;

typedef struct ck_tensor_handle ck_tensor_handle;
typedef struct ck_tensor_descriptor ck_tensor_descriptor;
typedef struct ck_tensor_operation ck_tensor_operation;
typedef struct ck_tensor_preference ck_tensor_preference;
typedef struct ck_tensor_plan ck_tensor_plan;
