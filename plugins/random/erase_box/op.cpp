#include "random/box_sampler.hpp"
#include "random/ops.hpp"

namespace od::random {
namespace {

enum class Layout : uint8_t { kHwc, kChw };

BoxSampler make_sampler(Range scale, Range ratio) { return {scale, ratio}; }

Dims size_of(View image, Layout layout) {
  (void)one_for_each(image, dtype_of<int32_t>());
  return layout == Layout::kChw ? image.shape().last(2)
                                : image.shape().subspan(image.rank() == 4 ? 1 : 0, 2);
}

Shape box_shape(Input image, Range /*scale*/, Range /*ratio*/, Layout layout) {
  return boxes_for(image, size_of(image, layout));
}

Box erase_box(const BoxSampler& sampler, Words source, double p, double height, double width) {
  constexpr int kTries = 10;
  if (source.fraction() >= p) return {};
  for (int tried = 0; tried < kTries; ++tried) {
    const std::array words{source.next(), source.next(), source.next(), source.next()};
    const auto [columns, rows] = sampler.sides(words, height, width);
    if (rows < height && columns < width)
      return BoxSampler::placed(words, rows, columns, height, width);
  }
  return {};
}

void erase_box_cpu(Call call, State<BoxSampler> sampler, Range /*scale*/, Range /*ratio*/,
                   Layout layout, double p) {
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    const Dims size = size_of(call.input(0, sample), layout);
    const Output boxes = call.output(0, sample);
    for (int64_t image = 0; image < boxes.size() / 4; ++image) {
      std::ranges::copy(erase_box(*sampler, {call.key(sample), image, Series::kEraseBox}, p,
                                  static_cast<double>(size[0]), static_cast<double>(size[1])),
                        boxes.data<int32_t>() + 4 * image);
    }
  }
}

}  // namespace

Op erase_box_op() {
  return op("erase_box", "Draws a box for image.erase, as torchvision's RandomErasing does.")
      .flags(OD_OP_RANDOM)
      .input("image", kImageArg)
      .output("box", {.doc = "As that of crop_box, but it may be empty.", .flags = OD_ARG_HOST})
      .attr("scale", {0.02, 0.33},
            {.doc = "The least and the most of the image's area that the box covers.",
             .count = {2, 2}})
      .attr("ratio", {0.3, 3.3},
            {.doc = "The least and the most of the box's height over its width.", .count = {2, 2}})
      .attr("layout", "hwc", {.doc = "The image's.", .choices = {"hwc", "chw"}})
      .attr("p", 0.5, {.doc = "The probability of a box that is not empty.", .range = {{0, 1}}})
      .prepare<make_sampler>()
      .shapes<box_shape>()
      .example("uint8[48,64,3]")
      .example("float32[5,3,8,6]", "layout=chw p=1")
      .cpu<erase_box_cpu>({.traits = OD_KERNEL_BATCH});
}

}  // namespace od::random
