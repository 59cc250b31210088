#include "image/general.hpp"
#include "image/kernels.hpp"
#include "image/normalize/kernels.hpp"
#include "image/ops.hpp"
#include "image/resize/any.hpp"
#include "kit/host/units.hpp"

namespace od::image {
namespace {

Scaling prepare_normalize(std::span<const double> mean, std::span<const double> deviation,
                          DLDataType dtype, Order order, std::optional<double> scale) {
  return {mean, deviation, dtype, order, scale};
}

Shape normalized_shape(Call call, Input x, State<Scaling> scaling) {
  constexpr int kBytesOnlyAttr = 5;
  check_channels(x);
  check_bytes_only(x, call.attr(kBytesOnlyAttr));
  const Images images(x);
  return scaling->shape_of(x, images.height, images.width);
}

// A resize to the same size converts them.
void normalize_deep(Call call, State<Scaling> scaling) {
  resize_any(call, regions_of(call, {.is_planar = scaling->is_planar}),
             {{Filter::kNearest, true}, false, true, *scaling});
}

}  // namespace

Op normalize_op() {
  Op normalize = op("normalize", "Gives (x * scale - mean) / std as floats, by default in planes.")
                     .input("x", kImageArg)
                     .output("y");
  add_format_attrs(add_statistics_attrs(normalize))
      .prepare<prepare_normalize>()
      .shapes<normalized_shape>()
      .example("uint8[48,64,3]", "mean=123.675,116.28,103.53 std=58.395,57.12,57.375")
      .example("uint8[37,53,3]", "mean=0.485,0.456,0.406 std=0.229,0.224,0.225 scale=1/255")
      .example("float32[2,37,53,4]", "mean=0.5 std=0.25 dtype=float16 layout=hwc");
  add_kernels<normalize_cpu, OD_IF_CUDA(normalize_cuda), OD_IF_VULKAN(normalize_vulkan)>(normalize);
  return kit::add_unit_kernels<normalize_deep, kit::deep_unit::why_not_on_vulkan>(
      normalize, OD_UINT16, 0, "deep");
}

}  // namespace od::image
