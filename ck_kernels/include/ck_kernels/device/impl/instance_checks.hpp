// What every instance checks before it launches.
#pragma once

#include "ck_kernels/core/portability.hpp"
#include "ck_kernels/device/device_operation.hpp"

namespace ck_kernels {

template <typename Tile, bool LargeTensors>
constexpr InstanceInfo describe_instance(const char* algorithm) {
    return {algorithm, Tile::m, Tile::n, Tile::k, Tile::threads, LargeTensors, Tile::matrix_cores};
}

template <typename Tile>
Status check_device() {
    return check_supported().and_then([] {
        return !Tile::matrix_cores || device_has_matrix_cores()
                   ? Status::success()
                   : Status::failure("this instance needs the matrix cores of gfx908, gfx90a or gfx942");
    });
}

template <typename T>
Status check_pointers(const T* a, const T* b, const T* c) {
    if (!a || !b || !c) return Status::failure("a tensor's pointer is null");
    const auto bits =
        reinterpret_cast<uintptr_t>(a) | reinterpret_cast<uintptr_t>(b) | reinterpret_cast<uintptr_t>(c);
    return bits % alignof(T) == 0 ? Status::success()
                                  : Status::failure("a tensor is not aligned for its type");
}

inline Status check_workspace(const void* workspace, size_t bytes, size_t needed) {
    if (needed == 0) return Status::success();
    if (!workspace || bytes < needed)
        return Status::failure("the workspace is null or smaller than workspace_bytes()");
    if (reinterpret_cast<uintptr_t>(workspace) % alignof(float) != 0) {
        return Status::failure("the workspace is not aligned for float");
    }
    return Status::success();
}

} // namespace ck_kernels
