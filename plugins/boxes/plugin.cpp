// Bounding boxes, on the host. Results are float32.
#include <algorithm>
#include <cstring>

#include "common/coordinates.hpp"

namespace od::boxes {
namespace {

using Boxes = Rows<4>;

constexpr Arg kResult{.flags = OD_ARG_HOST};
constexpr Arg kImage{
    .doc = "HW, HWC or NHWC, on any device.", .dtypes = OD_ANY_DTYPE, .flags = OD_ARG_SHAPE_ONLY};

Shape same_shape(Input boxes) { return Boxes(boxes, "boxes").shape(); }

Shape shape_beside(Input boxes, Input image) {
  if (image) (void)extent_of(image, "image");
  return same_shape(boxes);
}

template <class Change>
void change_each(Input given, Output y, const Change& change) {
  const Boxes boxes(given, "boxes");
  for (int64_t at = 0; at < boxes.size(); ++at) Boxes::store(y, at, change(boxes[at]));
}

Corners clipped(Corners box, View image) {
  for (size_t at = 0; image && at < 4; ++at)
    box[at] = std::clamp(box[at], 0.0, extent_of(image, "image")[at % 2]);
  return box;
}

void clip(Input boxes, Input image, Output y) {
  change_each(boxes, y, [&](const Corners& box) { return clipped(box, image); });
}

// A box whose corners are in the wrong order counts as having no width or no height.
void transform(Input boxes, Input image, Output y, bool is_inverse,
               std::span<const double> matrix) {
  const Projection project(matrix, is_inverse);
  change_each(boxes, y, [&](const Corners& box) {
    const double right = std::max(box[0], box[2]), bottom = std::max(box[1], box[3]);
    Corners hull{HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
    for (const double across : {box[0], right}) {
      for (const double down : {box[1], bottom}) {
        const auto [u, v] = project(across, down);
        hull = {std::min(hull[0], u), std::min(hull[1], v), std::max(hull[2], u),
                std::max(hull[3], v)};
      }
    }
    return clipped(hull, image);
  });
}

// In the order of the attributes' choices.
enum class Format : uint8_t { kCorners, kCornerAndSize, kCentreAndSize };

void convert(Input boxes, Input image, Output y, Format from, Format to) {
  change_each(boxes, y, [&](Corners box) {
    for (const size_t axis : {0, 1}) {
      double &first = box[axis], &second = box[axis + 2];
      if (from == Format::kCentreAndSize) first -= second / 2;
      if (from != Format::kCorners) second += first;
      if (to != Format::kCorners) second -= first;
      if (to == Format::kCentreAndSize) first += second / 2;
      const double extent = image ? extent_of(image, "image")[axis] : 1;
      first /= extent;
      second /= extent;
    }
    return box;
  });
}

// In float32, as torchvision finds them.
std::vector<int64_t> kept_of(const Boxes& boxes, View image, double min_size, double min_area) {
  std::vector<int64_t> kept;
  for (int64_t at = 0; at < boxes.size(); ++at) {
    const Corners box = boxes[at];
    const auto width = static_cast<float>(box[2] - box[0]),
               height = static_cast<float>(box[3] - box[1]);
    if (std::min(width, height) >= min_size && width * height >= min_area &&
        box == clipped(box, image))
      kept.push_back(at);
  }
  return kept;
}

std::array<Shape, 2> kept_shapes(Input given, Input labels, Input image, double min_size,
                                 double min_area) {
  const Boxes boxes(given, "boxes");
  if (labels && (labels.rank() == 0 || labels.shape(0) != boxes.size()))
    fail(OD_ERROR_VALUE, "input 'labels' has shape ", shape_text(labels.shape()),
         ", but there are ", boxes.size(), " boxes");
  const int64_t count = std::ssize(kept_of(boxes, image, min_size, min_area));
  Shape of_labels = labels ? Shape(labels) : Shape(dtype_of<int64_t>(), {0});
  of_labels[0] = count;
  return {Shape(dtype_of<float>(), {count, 4}), of_labels};
}

void keep(Input given, Input labels, Input image, Output y, Output kept_labels, double min_size,
          double min_area) {
  const Boxes boxes(given, "boxes");
  const std::vector<int64_t> kept = kept_of(boxes, image, min_size, min_area);
  if (std::ssize(kept) != y.shape(0)) fail(OD_ERROR_VALUE, "input 'boxes' changed during the call");
  for (int64_t at = 0; at < std::ssize(kept); ++at) {
    Boxes::store(y, at, boxes[kept[at]]);
    const int64_t bytes = kept_labels.bytes() / std::ssize(kept);
    const std::byte* label =
        labels ? labels.data() + kept[at] * bytes : reinterpret_cast<const std::byte*>(&kept[at]);
    std::copy_n(label, bytes, kept_labels.data() + at * bytes);
  }
}

Arg optional_image(const char* doc) { return {doc, kImage.dtypes, kImage.flags | OD_ARG_OPTIONAL}; }

Op transform_op() {
  Op described =
      op("transform", "Moves the corners of boxes by a matrix, and gives the boxes around them.")
          .input("boxes", kBoxesArg)
          .input("image", optional_image("Clips them to this image."))
          .output("y", kResult);
  return add_projection_attrs(described)
      .shapes<shape_beside>()
      .example("float32[2,4]=1,2,30,40,5,5,9,8", "matrix=2,0.1,3,0,1,4")
      .cpu<transform>();
}

std::vector<Op> all_ops() {
  const std::vector formats{"xyxy", "xywh", "cxcywh"};
  constexpr std::pair kAnySize{0.0, 1e30};
  return {transform_op(),
          op("clip", "Holds boxes to an image.")
              .input("boxes", kBoxesArg)
              .input("image", kImage)
              .output("y", kResult)
              .shapes<shape_beside>()
              .example("float32[2,4]=-1,2,90,40,5,5,9,8 uint8[48,64,3]")
              .cpu<clip>(),
          op("convert", "Gives boxes in another format.")
              .input("boxes", {"Nx4.", kBoxesArg.dtypes, kBoxesArg.flags})
              .input("image", optional_image("Divides them by its width and height."))
              .output("y", kResult)
              .attr("source", "xyxy", {.choices = formats})
              .attr("target", "xyxy", {.choices = formats})
              .shapes<shape_beside>()
              .example("float32[2,4]=1,2,30,40,5,5,9,8", "target=cxcywh")
              .cpu<convert>(),
          op("keep", "Drops the boxes that have vanished, together with their labels.")
              .input("boxes", {kBoxesArg.doc, kBoxesArg.dtypes, OD_ARG_HOST | OD_ARG_SETS_SHAPE})
              .input("labels", {"A row of any dtype for each box. By default their indices.",
                                OD_ANY_DTYPE, OD_ARG_HOST | OD_ARG_OPTIONAL})
              .input("image", optional_image("Also drops those that reach beyond this image."))
              .output("y", kResult)
              .output("kept", {.doc = "Their labels.", .flags = OD_ARG_HOST})
              .attr("min_size", 1.0, {.doc = "Of the width and the height.", .range = kAnySize})
              .attr("min_area", 1.0, {.range = kAnySize})
              .shapes<kept_shapes>()
              .example("float32[2,4]=1,2,30,40,5,5,5,8 int64[2]=7,9")
              .cpu<keep>()};
}

}  // namespace
}  // namespace od::boxes

OD_PLUGIN("boxes", OPDOCK_VERSION, od::boxes::all_ops());
