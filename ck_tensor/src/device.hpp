// What timing needs from the device, beside the kernels. A failure of the device is thrown.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace ck_tensor {

using DeviceMemory = std::unique_ptr<void, void (*)(void*)>;

// Aligned as a workspace must be, and filled with what is a small positive number in every type.
// Null if the device has no room.
DeviceMemory allocate_scratch(size_t bytes);

// How long the device takes for what `queue` puts on the default stream.
double milliseconds(const std::function<void()>& queue);

} // namespace ck_tensor
