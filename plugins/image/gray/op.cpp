#include "image/gray/kernels.hpp"
#include "image/kernels.hpp"
#include "image/ops.hpp"

namespace od::image {
namespace {

Shape gray_shape(Input x) {
  check_image(x);
  const int64_t channels = x.rank() == 2 ? 1 : x.shape(-1);
  if (channels != 3 && channels != 4) {
    fail(OD_ERROR_VALUE, "input 'x' has ", channels, channels == 1 ? " channel" : " channels",
         " (shape ", shape_text(x.shape()), "); expected 3 or 4");
  }
  Shape shape(x);
  shape[-1] = 1;
  return shape;
}

}  // namespace

Op gray_op() {
  Op gray = op("gray", "Turns RGB or RGBA into one channel. The channel axis stays.")
                .input("x", {.doc = "HWC or NHWC, with 3 or 4 channels; alpha is ignored."})
                .output("y")
                .attr("weights", "pillow",
                      {.doc = "The library whose uint8 results it gives.",
                       .choices = {"pillow", "opencv"}})
                .shapes<gray_shape>()
                .tolerance(1e-5, 1e-5)
                .example("uint8[48,64,3]")
                .example("float32[2,37,53,4]", "weights=opencv");
  return add_kernels<gray_cpu, OD_IF_CUDA(gray_cuda), OD_IF_VULKAN(gray_vulkan)>(gray);
}

}  // namespace od::image
