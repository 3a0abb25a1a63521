#pragma once

#include "ck_kernels/config.h"

namespace ck_kernels {

// Success, or the reason why an argument was rejected or a launch failed.
class [[nodiscard]] Status {
public:
    static constexpr Status success() { return Status(nullptr); }

    // `reason` must live as long as the program: a Status never allocates.
    static constexpr Status failure(const char* reason) { return Status(reason); }

    constexpr bool ok() const { return reason_ == nullptr; }
    constexpr const char* reason() const { return ok() ? "" : reason_; }

    // The first failure of the two.
    constexpr Status and_also(Status next) const { return ok() ? next : *this; }

    // The same, where the second step must not be taken after a failure.
    template <typename Step>
    constexpr Status and_then(Step next) const {
        return ok() ? next() : *this;
    }

private:
    constexpr explicit Status(const char* reason) : reason_(reason) {}

    const char* reason_;
};

// Whether this copy of the library can run kernels at all. A host-only stub cannot.
constexpr Status check_supported() {
#if CK_KERNELS_STUB && !defined(CK_KERNELS_CPU)
    return Status::failure("not supported: this ck_kernels is a host-only stub, built for no GPU");
#else
    return Status::success();
#endif
}

} // namespace ck_kernels
