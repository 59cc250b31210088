#include <cmath>

#include "image/blur/kernels.hpp"
#include "image/kernels.hpp"
#include "image/ops.hpp"

namespace od::image {
namespace {

Blur prepare_blur(int size, double sigma, Border border) {
  if (size % 2 == 0) {
    fail(OD_ERROR_VALUE, "attribute 'size' is ", size, "; expected an odd number");
  }
  if (!std::isfinite(sigma) || sigma < 0) {
    fail(OD_ERROR_VALUE, "attribute 'sigma' is ", sigma, "; expected a finite number, 0 or more");
  }
  return {Gaussian(size, sigma), border};
}

}  // namespace

Op gaussian_blur_op() {
  Op blur =
      op("gaussian_blur", "Blurs each channel, as OpenCV does.")
          .input("x", kImageArg)
          .output("y", like("x"))
          .attr("size", 5, {.doc = "Of the square window: odd.", .range = {{1, kMostBlurSize}}})
          .attr("sigma", 0.0, {.doc = "In pixels. 0 derives it from the size."});
  add_border_attr(blur)
      .prepare<prepare_blur>()
      .shapes<check_input_channels>()
      .tolerance(1e-5, 1e-5)
      .example("uint8[48,64,3]")
      .example("uint8[37,53]", "size=15 sigma=2.5 border=zero")
      .example("float32[2,37,53,4]", "size=7 border=replicate");
  return add_kernels<blur_cpu, OD_IF_CUDA(blur_cuda), OD_IF_VULKAN(blur_vulkan)>(blur);
}

}  // namespace od::image
