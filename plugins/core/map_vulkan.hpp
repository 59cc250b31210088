// Runs the shaders that are made of map.glsl.
#pragma once

#include "common/vulkan/launch.hpp"

namespace od::core {

struct Mapping {
  vulkan::Code code;
  DLDataType to, from;
  std::array<const void*, 3> tensors;  // the output first; with one input, the last has no steps
  bool multiplies = false;
};

// For a walk that is not empty.
void map_vulkan(Call call, const Mapping& mapping, Walk<3> walk);

}  // namespace od::core
