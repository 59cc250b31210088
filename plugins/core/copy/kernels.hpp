// Copies between two tensors of one dtype and shape, of any strides, that do not overlap.
#pragma once

#include "common/copy/cpu.hpp"

namespace od::core {

using CopyFunction = void (*)(Call call, View to, View from);

void copy_cuda(Call call, View to, View from);
void copy_vulkan(Call call, View to, View from);

// What a kernel made of these copies can claim. Bytes are moved, so nothing need be aligned.
constexpr Kernel kCopyKernel{.traits = OD_KERNEL_STRIDED | OD_KERNEL_CAPTURE, .alignment = 1};

}  // namespace od::core
