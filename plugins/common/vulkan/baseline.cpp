#include "common/vulkan/baseline.hpp"

#include "shaders/baseline.h"

namespace od::vulkan {

const char* needs_baseline(Call call) { return refusal(call, kBaseline); }

}  // namespace od::vulkan
