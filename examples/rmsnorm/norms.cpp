// RMSNorm and its gradient, on the CPU, CUDA and Vulkan.
#include "kernels.hpp"

namespace norms {
namespace {

constexpr od_dtypes kFloats = OD_FLOAT32 | OD_FLOAT16 | OD_BFLOAT16;

void check_weight(od::Input x, od::Input weight) {
  if (x.rank() > 0 && weight.rank() == 1 && weight.size() == x.shape(-1) && x.shape(-1) <= 1 << 30)
    return;
  od::fail(OD_ERROR_VALUE, "input 'weight' has shape ", od::shape_text(weight.shape()),
           "; expected the last axis of 'x', whose shape is ", od::shape_text(x.shape()));
}

void check_backward(od::Input /*dy*/, od::Input x, od::Input weight) { check_weight(x, weight); }

// What both operators have.
template <auto Cpu, auto Cuda, auto Vulkan>
od::Op finish(od::Op op) {
  op.attr("eps", 1e-6, {.doc = "Is added to the mean square.", .range = {{1e-20, 1}}})
      .tolerance(1e-6, 1e-5)
      .tolerance_for(OD_FLOAT16, 1e-6, 2e-3)
      .tolerance_for(OD_BFLOAT16, 1e-6, 1.6e-2);
  if constexpr (OPDOCK_CUDA != 0) op.cuda<Cuda>({kFloats, OD_KERNEL_CAPTURE});
  if constexpr (OPDOCK_VULKAN != 0) op.vulkan<Vulkan, why_not_on_vulkan>({kFloats});
  return op.cpu<Cpu>({kFloats});
}

od::Op rms_norm() {
  return finish<forward_cpu, forward_cuda, forward_vulkan>(
      od::op("rms_norm", "Divides each row by its root mean square, and weighs its elements.")
          .input("x")
          .input("weight")
          .output("y", od::like("x"))
          .shapes<check_weight>()
          .backward("rms_norm_backward")
          .example("float32[12,40] float32[40]"));
}

od::Op rms_norm_backward() {
  return finish<backward_cpu, backward_cuda, backward_vulkan>(
      od::op("rms_norm_backward", "The gradients of rms_norm.")
          .input("dy", od::like("x"))
          .input("x")
          .input("weight")
          .output("dx", od::like("x"))
          .output("dweight", od::like("weight"))
          .shapes<check_backward>()
          .example("float32[12,40] float32[12,40] float32[40]"));
}

}  // namespace
}  // namespace norms

OD_PLUGIN("norms", "0.1.0", norms::rms_norm(), norms::rms_norm_backward());
