// Gives an operator of this plugin its kernels.
#pragma once

#include "common/vulkan/baseline.hpp"
#include "image/images.hpp"

namespace od::image {

template <auto Supports>
const char* takes_rows(Call call) {
  if constexpr (!std::is_null_pointer_v<decltype(Supports)>) {
    if (const char* refusal = Supports(call)) return refusal;
  }
  return needs_packed_rows(call);
}

// Adds two kernels over one function: the first takes packed rows where they lie, and the second
// has the runtime compact anything else.
template <auto Run, auto Supports = nullptr>
Op& add_row_kernels(Op& op, DLDeviceType device, uint64_t traits) {
  if constexpr (!std::is_null_pointer_v<decltype(Run)>) {
    constexpr od_dtypes kDtypes = OD_UINT8 | OD_FLOAT32;
    op.kernel<Run, takes_rows<Supports>>(
        device, {.dtypes = kDtypes, .traits = traits | OD_KERNEL_STRIDED, .name = "rows"});
    op.kernel<Run, Supports>(device, {.dtypes = kDtypes, .traits = traits, .name = "compact"});
  }
  return op;
}

// `traits` are those that all three have.
template <auto Cpu, auto Cuda, auto Vulkan, auto VulkanSupports = vulkan::needs_baseline>
Op& add_kernels(Op& op, uint64_t traits = 0) {
  add_row_kernels<Cuda>(op, kDLCUDA, traits | OD_KERNEL_BATCH | OD_KERNEL_CAPTURE);
  add_row_kernels<Vulkan, VulkanSupports>(op, kDLVulkan, traits | OD_KERNEL_BATCH);
  return add_row_kernels<Cpu>(op, kDLCPU, traits);
}

}  // namespace od::image
