#include "image/kernels.hpp"
#include "image/ops.hpp"
#include "image/sobel/kernels.hpp"

namespace od::image {
namespace {

Shape sobel_shape(Input x, Gradient gradient) {
  check_image(x);
  const bool is_signed = gradient != Gradient::kMagnitude && bit_of(x.dtype()) == OD_UINT8;
  return {is_signed ? dtype_of<int16_t>() : x.dtype(), x.shape()};
}

}  // namespace

Op sobel_op() {
  Op sobel = op("sobel", "Applies the 3x3 Sobel filter to each channel, as OpenCV does.")
                 .input("x", {.doc = "HW, HWC or NHWC."})
                 .output("y", {.doc = "From uint8, dx and dy are int16, and the magnitude is "
                                      "rounded and saturated to uint8."})
                 .attr("output", "magnitude",
                       {.doc = "The gradient's L2 magnitude, or one of its parts.",
                        .choices = {"magnitude", "dx", "dy"}});
  add_border_attr(sobel)
      .shapes<sobel_shape>()
      .tolerance(1e-5, 1e-5)
      .example("uint8[48,64,1]")
      .example("float32[2,37,53,3]", "output=dx border=replicate");
  return add_kernels<sobel_cpu, OD_IF_CUDA(sobel_cuda), OD_IF_VULKAN(sobel_vulkan)>(sobel);
}

}  // namespace od::image
