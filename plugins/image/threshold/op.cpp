#include <cmath>

#include "image/kernels.hpp"
#include "image/ops.hpp"
#include "image/threshold/kernels.hpp"

namespace od::image {
namespace {

// For bytes, OpenCV rounds the value down and the maximum to even, and saturates both.
Thresholds prepare_threshold(double value, double maximum) {
  for (const auto& [name, number] : {std::pair{"value", value}, {"maximum", maximum}}) {
    if (std::isnan(number))
      fail(OD_ERROR_VALUE, "attribute '", name, "' is NaN; expected a number");
  }
  return {{static_cast<int>(std::floor(std::clamp(value, -1.0, 255.0))),
           static_cast<uint8_t>(std::rint(std::clamp(maximum, 0.0, 255.0)))},
          {static_cast<float>(value), static_cast<float>(maximum)}};
}

}  // namespace

Op threshold_op() {
  Op threshold =
      op("threshold", "Gives the maximum where an element is greater than the value, and else 0.")
          .input("x", kImageArg)
          .output("y", like("x"))
          .required<double>("value")
          .attr("maximum", 255.0, {.doc = "For uint8 it is rounded and saturated."})
          .prepare<prepare_threshold>()
          .shapes<check_input_channels>()
          .example("uint8[48,64,3]", "value=127")
          .example("float32[2,37,53,1]", "value=0.25 maximum=1");
  return add_kernels<threshold_cpu, OD_IF_CUDA(threshold_cuda), OD_IF_VULKAN(threshold_vulkan)>(
      threshold, OD_KERNEL_IN_PLACE);
}

}  // namespace od::image
