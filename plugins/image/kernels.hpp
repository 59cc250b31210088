// Gives an operator of this plugin its kernels.
#pragma once

#include "common/vulkan/baseline.hpp"
#include "image/images.hpp"

namespace od::image {

// Two `supports` tests as one. The first may be nullptr.
template <auto First, auto Second>
const char* both(Call call) {
  if constexpr (!std::is_null_pointer_v<decltype(First)>) {
    if (const char* refusal = First(call)) return refusal;
  }
  return Second(call);
}

// Adds two kernels over one function: the first takes packed rows where they lie, and the second
// has the runtime compact anything else.
template <auto Run, auto Supports = nullptr>
Op& add_row_kernels(Op& op, DLDeviceType device, uint64_t traits) {
  if constexpr (!std::is_null_pointer_v<decltype(Run)>) {
    constexpr od_dtypes kDtypes = OD_UINT8 | OD_FLOAT32;
    op.kernel<Run, both<Supports, needs_packed_rows>>(
        device, {.dtypes = kDtypes, .traits = traits | OD_KERNEL_STRIDED, .name = "rows"});
    op.kernel<Run, Supports>(device, {.dtypes = kDtypes, .traits = traits, .name = "compact"});
  }
  return op;
}

// `Supports` and `traits` are those that all three have.
template <auto Cpu, auto Cuda, auto Vulkan, auto VulkanSupports = vulkan::needs_baseline,
          auto Supports = nullptr>
Op& add_kernels(Op& op, uint64_t traits = 0) {
  add_row_kernels<Cuda, Supports>(op, kDLCUDA, traits | OD_KERNEL_BATCH | OD_KERNEL_CAPTURE);
  add_row_kernels<Vulkan, both<Supports, VulkanSupports>>(op, kDLVulkan, traits | OD_KERNEL_BATCH);
  return add_row_kernels<Cpu, Supports>(op, kDLCPU, traits);
}

}  // namespace od::image
