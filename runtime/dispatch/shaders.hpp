// The service that runs the shaders of Vulkan kernels.
#pragma once

#include <opdock/extensions.h>

namespace od::rt {

const od_vulkan_extension& vulkan_extension();

}  // namespace od::rt
