// Gives an operator of this plugin its kernels.
#pragma once

#include "common/vulkan/baseline.hpp"
#include "opdock/kit/shared.hpp"

namespace od::core {

template <auto Cpu, auto Cuda, auto Vulkan, auto VulkanSupports = vulkan::needs_baseline>
Op& add_kernels(Op& op, const Kernel& kernel) {
  if constexpr (!std::is_null_pointer_v<decltype(Cuda)>) op.cuda<Cuda>(kernel);
  if constexpr (!std::is_null_pointer_v<decltype(Vulkan)>) {
    Kernel without_graphs = kernel;
    without_graphs.traits &= ~uint64_t{OD_KERNEL_CAPTURE};
    op.vulkan<Vulkan, VulkanSupports>(without_graphs);
  }
  return op.cpu<Cpu>(kernel);
}

}  // namespace od::core
