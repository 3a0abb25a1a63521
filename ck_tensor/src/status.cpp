// The one function that works in the stub too.
#include "ck_tensor/ck_tensor.h"

const char* ck_tensor_status_name(ck_tensor_status status) {
    static const char* const names[] = {
        "success",      "invalid argument", "not supported", "workspace too small", "out of memory",
        "device error", "I/O error",        "bad file",      "internal error"};
    const auto index = static_cast<size_t>(status);
    return index < sizeof names / sizeof *names ? names[index] : "unknown status";
}
