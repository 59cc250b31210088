#include <cmath>

#include "random/box_sampler.hpp"
#include "random/ops.hpp"

namespace od::random {
namespace {

// The largest box of an allowed ratio, but never an empty one.
Box centred(const BoxSampler& sampler, double height, double width) {
  double rows = height;
  double columns = width;
  if (width / height < sampler.least_ratio)
    rows = std::max(1.0, std::nearbyint(width / sampler.least_ratio));
  if (width / height > sampler.most_ratio)
    columns = std::max(1.0, std::nearbyint(height * sampler.most_ratio));
  const auto whole = [](double number) { return static_cast<int32_t>(number); };
  return {whole((height - rows) / 2), whole((width - columns) / 2), whole(rows), whole(columns)};
}

Box crop_box(const BoxSampler& sampler, const uint32_t* key, int64_t image, double height,
             double width) {
  for (uint32_t block = 0; block < kCropBlocks; ++block) {
    const std::array<uint32_t, 4> words = draw(key, image, block);
    const auto [rows, columns] = sampler.sides(words, height, width);
    if (rows >= 1 && rows <= height && columns >= 1 && columns <= width)
      return BoxSampler::placed(words, rows, columns, height, width);
  }
  return centred(sampler, height, width);
}

BoxSampler make_sampler(Range scale, Range ratio) { return {scale, ratio}; }

// The height and the width.
Dims size_of(View image) { return image.shape().subspan(image.rank() == 4 ? 1 : 0, 2); }

Shape box_shape(Input image) {
  (void)one_for_each(image, dtype_of<int32_t>());
  return boxes_for(image, size_of(image));
}

void crop_box_cpu(Call call, State<BoxSampler> sampler) {
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    const Dims size = size_of(call.input(0, sample));
    const Output boxes = call.output(0, sample);
    for (int64_t image = 0; image < boxes.size() / 4; ++image) {
      std::ranges::copy(crop_box(*sampler, call.key(sample), image, static_cast<double>(size[0]),
                                 static_cast<double>(size[1])),
                        boxes.data<int32_t>() + 4 * image);
    }
  }
}

}  // namespace

Op crop_box_op() {
  return op("crop_box", "Draws a box in each image, as torchvision's RandomResizedCrop does.")
      .flags(OD_OP_RANDOM)
      .input("image", kImageArg)
      .output("box", {.doc = "int32[4], or int32[N,4] for NHWC: top, left, height and width.",
                      .flags = OD_ARG_HOST})
      .attr("scale", {0.08, 1.0},
            {.doc = "The least and the most of the image's area that the box covers.",
             .count = {2, 2}})
      .attr("ratio", {3.0 / 4, 4.0 / 3},
            {.doc = "The least and the most of the box's width over its height.", .count = {2, 2}})
      .prepare<make_sampler>()
      .shapes<box_shape>()
      .example("uint8[48,64,3]")
      .example("float32[5,8,6,1]", "scale=0.5,1 ratio=1,1")
      .cpu<crop_box_cpu>({.traits = OD_KERNEL_BATCH});
}

}  // namespace od::random
