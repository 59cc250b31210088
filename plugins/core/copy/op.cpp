#include "core/copy/kernels.hpp"
#include "core/kernels.hpp"
#include "core/ops.hpp"

namespace od::core {
namespace {

template <CopyFunction kCopy>
void copy(Call call, Input x, Output y) {
  kCopy(call, y, x);
}

}  // namespace

Op copy_op() {
  Op described =
      op("copy", "Copies a tensor of any strides into a compact one, or into the given output.")
          .input("x")
          .output("y", like("x"))
          .example("uint8[48,64,3]")
          .example("float32[5,7]");
  return add_kernels<copy<copy_cpu>, OD_IF_CUDA(copy<copy_cuda>), OD_IF_VULKAN(copy<copy_vulkan>)>(
      described, kCopyKernel);
}

}  // namespace od::core
