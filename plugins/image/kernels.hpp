// Gives an operator of this plugin its kernels.
#pragma once

#include "common/vulkan/baseline.hpp"
#include "image/images.hpp"
#include "opdock/kit/detail/kernels.hpp"

namespace od::image {

// `Supports` and `traits` are those that all three have.
template <auto Cpu, auto Cuda, auto Vulkan, auto VulkanSupports = vulkan::needs_baseline,
          auto Supports = nullptr>
Op& add_kernels(Op& op, uint64_t traits = 0) {
  return add_image_kernels<Cpu, Cuda, Vulkan, VulkanSupports, Supports>(op, traits);
}

}  // namespace od::image
