#include "image/general.hpp"
#include "image/ops.hpp"
#include "kit/host/units.hpp"

namespace od::image {
namespace {

using namespace kit::move_unit;

// In the order of the attribute's choices.
enum class Beyond : uint8_t { kFill, kReplicate, kReflect101, kReflect };

Shape window_shape(Input x, Input box, Beyond border, std::span<const double> fill) {
  check_bounded(x);
  const Images images(x);
  (void)kit::pixel_of(x, images.channels, fill, "fill");
  if (border != Beyond::kFill && images.height * images.width == 0)
    fail(OD_ERROR_VALUE, "input 'x' is empty, so it has no pixel to repeat");
  if (box.rank() != 1 || box.size() != 4)
    fail(OD_ERROR_VALUE, "input 'box' has shape ", shape_text(box.shape()), "; expected 4");
  const auto [top, left, height, width] = box_at(box, 0);
  if (height > 0 && width > 0 && height * width <= kMostPixels) return with_size(x, height, width);
  fail(OD_ERROR_VALUE, "input 'box' is (top ", top, ", left ", left, ", height ", height,
       ", width ", width, "); expected 1 to ", kMostPixels, " pixels");
}

Source source_from(int64_t first, int64_t extent, int64_t step, Beyond border) {
  return [=](int64_t at) {
    at += first;
    if (at >= 0 && at < extent) return at * step;
    if (border == Beyond::kFill) return kOutside;
    if (border == Beyond::kReplicate || extent == 1) return at < 0 ? 0 : (extent - 1) * step;
    const int64_t edge = border == Beyond::kReflect ? 1 : 0, period = 2 * (extent - 1 + edge);
    at = (at % period + period) % period;
    return (at < extent ? at : period - edge - at) * step;
  };
}

void copy_windows(Call call, Input first, Beyond border, std::span<const double> fill) {
  std::vector<Move> moves;
  const int64_t item = first.item_size();
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    const Images x(call.input(0, sample));
    const Box box = box_at(call.input(1, sample), 0);
    moves.push_back({x, Images(call.output(0, sample)), item,
                     source_from(box.top, x.height, x.row_step, border),
                     source_from(box.left, x.width, x.channels * item, border),
                     kit::pixel_of(first, x.channels, fill, "fill")});
  }
  move_pixels(call, moves);
}

}  // namespace

Op window_op() {
  Op described =
      op("window", "Copies a box that may reach beyond the image: it crops and pads.")
          .input("x", kAnyImageArg)
          .input("box", {.doc = "Top, left, height and width.",
                         .dtypes = kBoxDtypes,
                         .flags = OD_ARG_HOST | OD_ARG_SETS_SHAPE})
          .output("y")
          .attr("border", "fill",
                {.doc = "reflect repeats the edge pixel, and reflect101 does not.",
                 .choices = {"fill", "replicate", "reflect101", "reflect"}})
          .attr("fill", {0.0},
                {.doc = "For what lies outside: one number for each channel, or one for all.",
                 .count = {1, 4}})
          .shapes<window_shape>()
          .example("uint8[48,64,3] int32[4]=-4,9,56,70", "fill=1,2,3")
          .example("float32[2,5,53,1] int32[4]=-9,-3,30,41", "border=reflect101");
  return kit::add_unit_kernels<copy_windows, why_not_on_vulkan>(described, 0);
}

}  // namespace od::image
