#pragma once

#include <opdock/plugin.hpp>

namespace od::vulkan {

// A `supports` test: whether the device has the features that every shader here may use.
#if OPDOCK_VULKAN
const char* needs_baseline(Call call);
#else
inline const char* needs_baseline(Call /*call*/) { return "opdock was built without Vulkan"; }
#endif

}  // namespace od::vulkan
