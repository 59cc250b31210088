#include <algorithm>

#include "common/coordinates.hpp"
#include "random/draws.hpp"
#include "random/ops.hpp"

namespace od::random {
namespace {

using Boxes = Rows<4>;
using Numbers = std::span<const double>;

bool has_centre_in(const Corners& box, const Corners& crop) {
  const double x = (box[0] + box[2]) / 2, y = (box[1] + box[3]) / 2;
  return crop[0] < x && x < crop[2] && crop[1] < y && y < crop[3];
}

double overlap_of(const Corners& a, const Corners& b) {
  const auto area = [](const Corners& box) { return (box[2] - box[0]) * (box[3] - box[1]); };
  const double shared = area(
      {std::max(a[0], b[0]), std::max(a[1], b[1]), std::min(a[2], b[2]), std::min(a[3], b[3])});
  return shared / (area(a) + area(b) - shared);
}

std::optional<Corners> draw_crop(Words& words, Point size, const Boxes& boxes, Numbers scale,
                                 Numbers ratio, Numbers overlaps, int64_t trials) {
  constexpr int kMostRounds = 200;
  for (int round = 0; round < kMostRounds && boxes.size() > 0; ++round) {
    const double least =
        overlaps[static_cast<size_t>(words.fraction() * static_cast<double>(overlaps.size()))];
    if (least >= 1) break;
    for (int64_t trial = 0; trial < trials; ++trial) {
      Corners crop{};
      for (const size_t axis : {0, 1}) {
        const double extent =
            std::floor(size[axis] * (scale[0] + (scale[1] - scale[0]) * words.fraction()));
        crop[axis] = std::floor((size[axis] - extent) * words.fraction());
        crop[axis + 2] = crop[axis] + extent;
      }
      const double width = crop[2] - crop[0], height = crop[3] - crop[1];
      if (height == 0 || width / height < ratio[0] || width / height > ratio[1]) continue;
      for (int64_t at = 0; at < boxes.size(); ++at) {
        if (has_centre_in(boxes[at], crop) && overlap_of(boxes[at], crop) >= least) return crop;
      }
    }
  }
  return std::nullopt;
}

std::array<Shape, 2> crop_shapes(Input image, Input boxes) {
  if (one_for_each(image, dtype_of<int32_t>()).ndim > 0 ||
      std::ranges::max(extent_of(image, "image")) > INT32_MAX)
    fail(OD_ERROR_VALUE, "input 'image' has shape ", shape_text(image.shape()),
         "; expected one image, with sides that int32 holds");
  return {Shape(dtype_of<int32_t>(), {4}), Boxes(boxes, "boxes").shape()};
}

void draw_box(Call call, Input image, Input given, Out<int32_t> box, Output inside, Numbers scale,
              Numbers ratio, Numbers overlaps, int64_t trials) {
  const Boxes boxes(given, "boxes");
  const Point size = extent_of(image, "image");
  Words words(call.key(), 0, Series::kIouCrop);
  const std::optional<Corners> drawn =
      draw_crop(words, size, boxes, scale, ratio, overlaps, trials);
  const auto [left, top, right, bottom] = drawn.value_or(Corners{0, 0, size[0], size[1]});
  std::ranges::transform(std::array{top, left, bottom - top, right - left}, box.data(),
                         [](double value) { return static_cast<int32_t>(value); });
  for (int64_t at = 0; at < boxes.size(); ++at)
    Boxes::store(inside, at, !drawn || has_centre_in(boxes[at], *drawn) ? boxes[at] : Corners{});
}

}  // namespace

Op iou_crop_op() {
  return op("iou_crop",
            "Draws a crop that overlaps an object, as torchvision's RandomIoUCrop does.")
      .flags(OD_OP_RANDOM)
      .input("image", {kImageArg.doc, OD_ANY_DTYPE, kImageArg.flags})
      .input("boxes", kBoxesArg)
      .output("box", {.doc = "int32[4]: top, left, height and width.", .flags = OD_ARG_HOST})
      .output("inside", {.doc = "The boxes, with zeros for those whose centre lies outside it.",
                         .flags = OD_ARG_HOST})
      .attr("scale", {0.3, 1.0},
            {.doc = "The least and the most of each side.", .range = {{0, 1}}, .count = {2, 2}})
      .attr("ratio", {0.5, 2.0},
            {.doc = "The least and the most of its width over its height.",
             .range = {{0, 1e30}},
             .count = {2, 2}})
      .attr("overlaps", {0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0},
            {.doc = "One is drawn as the least IoU with some box; 1 gives the whole image.",
             .range = {{0, 1e30}},
             .count = {1, 0}})
      .attr("trials", int64_t{40},
            {.doc = "For each of those that is drawn.", .range = {{1, 1000}}})
      .shapes<crop_shapes>()
      .example("uint8[48,64,3] float32[2,4]=1,2,30,40,5,5,9,8")
      .cpu<draw_box>();
}

}  // namespace od::random
