#include "core/copy/kernels.hpp"
#include "core/ops.hpp"

namespace od::core {
namespace {

template <CopyFunction kCopy>
void copy(Call call, Input x, Output y) {
  kCopy(call, y, x);
}

}  // namespace

Op copy_op() {
  return op("copy", "Copies a tensor of any strides into a compact one, or into the given output.")
      .input("x")
      .output("y", like("x"))
      .example("uint8[48,64,3]")
      .example("float32[5,7]")
#if OPDOCK_CUDA
      .cuda<copy<copy_cuda>>(kCopyKernel)
#endif
      .cpu<copy<copy_cpu>>(kCopyKernel);
}

}  // namespace od::core
