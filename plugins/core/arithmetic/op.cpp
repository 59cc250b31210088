#include "core/arithmetic/kernels.hpp"
#include "core/kernels.hpp"
#include "core/ops.hpp"

namespace od::core {
namespace {

Shape broadcast_shape(Input a, Input b) {
  Shape shape(a.rank() >= b.rank() ? a : b);
  for (int axis = -std::min(a.rank(), b.rank()); axis < 0; ++axis) {
    if (a.shape(axis) != b.shape(axis) && a.shape(axis) != 1 && b.shape(axis) != 1) {
      fail(OD_ERROR_VALUE, "inputs 'a' (shape ", shape_text(a.shape()), ") and 'b' (shape ",
           shape_text(b.shape()), ") do not broadcast; from the last axis on, their extents must ",
           "be equal or 1");
    }
    shape[axis] = a.shape(axis) == 1 ? b.shape(axis) : a.shape(axis);
  }
  return shape;
}

template <Operation kOperation, void (*kKernel)(Call, Operation, View, View, View)>
void run(Call call, Input a, Input b, Output y) {
  if (y.size() > 0) kKernel(call, kOperation, y, a, b);
}

template <Operation kOperation>
Op arithmetic_op(const char* name, const char* doc) {
  constexpr Kernel kKernel{.dtypes = OD_REAL_DTYPES,
                           .traits = OD_KERNEL_STRIDED | OD_KERNEL_IN_PLACE | OD_KERNEL_CAPTURE};
  Op described = op(name, doc).input("a").input("b").output("y").shapes<broadcast_shape>();
  described.example("float32[5,7] float32[5,7]").example("uint8[48,64,3] uint8[3]");
  return add_kernels<run<kOperation, arithmetic_cpu>, OD_IF_CUDA(run<kOperation, arithmetic_cuda>),
                     OD_IF_VULKAN(run<kOperation, arithmetic_vulkan>),
                     OD_IF_VULKAN(takes_arithmetic_vulkan)>(described, kKernel);
}

}  // namespace

Op add_op() {
  return arithmetic_op<Operation::kAdd>(
      "add", "Adds two tensors of one dtype, broadcasting as NumPy does. Integers wrap.");
}

Op multiply_op() {
  return arithmetic_op<Operation::kMultiply>(
      "multiply",
      "Multiplies two tensors of one dtype, broadcasting as NumPy does. Integers wrap.");
}

}  // namespace od::core
