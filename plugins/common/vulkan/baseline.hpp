#pragma once

#include <opdock/plugin.hpp>

namespace od::vulkan {

// A `supports` test: whether the device has the features that every shader here may use.
const char* needs_baseline(Call call);

}  // namespace od::vulkan
