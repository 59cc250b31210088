// Gives an operator on images its kernels.
#pragma once

#include "opdock/kit/detail/images.hpp"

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

template <auto Cpu, auto Cuda, auto Vulkan, auto VulkanSupports, auto Supports>
Op& add_image_kernels(Op& op, uint64_t traits) {
  add_row_kernels<Cuda, Supports>(op, kDLCUDA, traits | OD_KERNEL_BATCH | OD_KERNEL_CAPTURE);
  add_row_kernels<Vulkan, both<Supports, VulkanSupports>>(op, kDLVulkan, traits | OD_KERNEL_BATCH);
  return add_row_kernels<Cpu, Supports>(op, kDLCPU, traits);
}

}  // namespace od::image
