// Points, and the matrices that take them through an image's operators. On the host.
#include <numbers>

#include "common/anchor.hpp"
#include "common/box.hpp"
#include "common/coordinates.hpp"

namespace od::points {
namespace {

using Points = Rows<2>;

Shape moved_shape(Input points) { return Points(points, "points").shape(); }

void transform(Input given, Output y, bool is_inverse, std::span<const double> matrix) {
  const Points points(given, "points");
  const Projection project(matrix, is_inverse);
  for (int64_t at = 0; at < points.size(); ++at)
    Points::store(y, at, project(points[at][0], points[at][1]));
}

// In the order of the attribute's choices.
enum class Step : uint8_t { kResize, kCrop, kPad, kFlip, kFlipVertical, kRotate };

Shape matrix_shape(Input x, Input y, Input box, Input flag) {
  (void)extent_of(x, "x");
  if (std::ranges::min(extent_of(y, "y")) == 0) fail(OD_ERROR_VALUE, "input 'y' has no pixels");
  if ((box && box.size() != 4) || (flag && flag.size() != 1))
    fail(OD_ERROR_VALUE, "it takes one box and one flag for a sample");
  return {dtype_of<double>(), {6}};
}

using Matrix = std::array<double, 6>;
using Centre = std::optional<std::span<const double>>;

// An output that has grown has done so on all sides.
Matrix rotation(Point from, Point to, double degrees, Centre centre) {
  const double radians = -degrees * (std::numbers::pi / 180), c = std::cos(radians),
               s = std::sin(radians);
  const double x = centre ? (*centre)[0] : from[0] / 2, y = centre ? (*centre)[1] : from[1] / 2;
  const double dx = x + (to[0] - from[0]) / 2, dy = y + (to[1] - from[1]) / 2;
  return {c, s, x - c * dx - s * dy, -s, c, y + s * dx - c * dy};
}

void find_matrix(Input x, Input y, Input box, Input flag, Output matrix, Step step, Anchor anchor,
                 Rounding rounding, Centre centre, double angle, int64_t top, int64_t left,
                 int64_t bottom, int64_t right) {
  const std::array before{left, top}, after{right, bottom};
  const Point from = extent_of(x, "x"), to = extent_of(y, "y");
  Point start{}, extent = from;
  if (box) {
    const Box part = box_at(box, 0);
    start = {static_cast<double>(part.left), static_cast<double>(part.top)};
    extent = {static_cast<double>(part.width), static_cast<double>(part.height)};
  }
  for (int axis = 0; !box && (step == Step::kCrop || step == Step::kPad) && axis < 2; ++axis) {
    const auto cut = static_cast<int64_t>(from[axis] - to[axis]);
    start[axis] = static_cast<double>(
        step == Step::kCrop
            ? cut_before(cut, rounding)
            : -before[axis] - padded_before(-cut - before[axis] - after[axis], anchor, 1 - axis));
    extent[axis] = to[axis];
  }
  if (flag ? *flag.data<uint8_t>() != 0 : step == Step::kFlip || step == Step::kFlipVertical) {
    const int axis = step == Step::kFlipVertical ? 1 : 0;
    start[axis] += extent[axis];
    extent[axis] = -extent[axis];
  }
  std::ranges::copy(step == Step::kRotate
                        ? rotation(from, to, angle, centre)
                        : Matrix{extent[0] / to[0], 0, start[0], 0, extent[1] / to[1], start[1]},
                    matrix.data<double>());
}

Op transform_op() {
  Op described =
      op("transform", "Moves points by a matrix.")
          .input("points", {"x and y, on the last axis.", kCoordinateDtypes, OD_ARG_HOST})
          .output("y", {.doc = "float32.", .flags = OD_ARG_HOST});
  return add_projection_attrs(described)
      .shapes<moved_shape>()
      .example("float32[3,2]=1,2,30,40,5,5", "matrix=2,0.1,3,0,1,4")
      .cpu<transform>();
}

Op matrix_op() {
  Op described =
      op("matrix", "Gives the matrix that maps a point of an operator's result back to its input.")
          .input("x", {"The operator's input, on any device.", OD_ANY_DTYPE, OD_ARG_SHAPE_ONLY})
          .input("y", {"Its result.", OD_ANY_DTYPE, OD_ARG_SHAPE_ONLY})
          .input("box", {"Its box, if it had one.", kBoxDtypes, OD_ARG_HOST | OD_ARG_OPTIONAL})
          .input("flag", {"Its flag, if it had one.", OD_BOOL, OD_ARG_HOST | OD_ARG_OPTIONAL})
          .output("matrix", {.doc = "float64[6], as image.warp takes it.", .flags = OD_ARG_HOST})
          .attr("step", "resize",
                {.doc = "What it did. With a box, resize also stands for crop and window.",
                 .choices = {"resize", "crop", "pad", "flip", "flip_vertical", "rotate"}})
          .attr("anchor", "center", anchor_attr())
          .attr("rounding", "even", rounding_attr())
          .optional<std::span<const double>>(
              "center", {.doc = "That of image.rotate.", .range = {{-1e9, 1e9}}, .count = {2, 2}})
          .attr("angle", 0.0, {.doc = "That of image.rotate.", .variable = true});
  for (const char* side : {"top", "left", "bottom", "right"})
    described.attr(side, 0, {.doc = "That of image.pad.", .range = {{0, 1 << 30}}});
  return described.shapes<matrix_shape>()
      .example("uint8[48,64,3] uint8[20,31,3]")
      .cpu<find_matrix>();
}

}  // namespace
}  // namespace od::points

OD_PLUGIN("points", OPDOCK_VERSION, od::points::transform_op(), od::points::matrix_op());
