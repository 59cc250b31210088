#include "image/ops.hpp"

#include "common/anchor.hpp"
#include "image/place/placing.hpp"

namespace od::image {
namespace {

// ---- crop ----

Shape cropped_shape(Input x, Input box, std::optional<Dims> size) {
  check_image(x);
  check_box_and_flag(x, box, {});
  if (static_cast<bool>(box) == size.has_value()) {
    fail(OD_ERROR_VALUE, "give either input 'box' or attribute 'size'", box ? ", not both" : "");
  }
  const Images images(x);
  if (size) {
    if ((*size)[0] > images.height || (*size)[1] > images.width) {
      fail(OD_ERROR_VALUE, "attribute 'size' is ", shape_text(*size),
           ", which does not fit in the image of ", images.height, "x", images.width);
    }
    return with_size(x, (*size)[0], (*size)[1]);
  }
  const Box first = box_of(images, box.size() > 0 ? View(box) : View(), 0);
  for (int64_t image = 1; image < box.size() / 4; ++image) {
    const Box other = box_of(images, box, image);
    if (other.height == first.height && other.width == first.width) continue;
    fail(OD_ERROR_VALUE, "input 'box' of image ", image, " has size ", other.height, "x",
         other.width, "; expected ", first.height, "x", first.width,
         ", as the first has. Only a ragged batch can have several sizes");
  }
  return with_size(x, first.height, first.width);
}

Placing crop(Call call, Input x, std::optional<Dims> size, Rounding rounding) {
  Placing all;
  for (auto [from, to, flag] : regions_of(call, {.box = 1})) {
    if (size) {
      from = within(from, x.item_size(),
                    {cut_before(from.height - to.height, rounding),
                     cut_before(from.width - to.width, rounding), to.height, to.width});
    } else if (from.height != to.height || from.width != to.width) {
      fail(OD_ERROR_VALUE, "input 'box' changed during the call");
    }
    all.placements.push_back({from, to});
  }
  return all;
}

// ---- flip ----

// In the order of the attribute's choices.
enum class Direction : uint8_t { kHorizontal, kVertical };

void check_flip(Input x, Input flag) {
  check_image(x);
  check_box_and_flag(x, {}, flag);
}

Placing flip(Call call, Direction axis) {
  Placing all;
  for (auto [from, to, flag] : regions_of(call, {.flag = 1, .default_flag = true})) {
    if (axis == Direction::kVertical && std::exchange(flag, false)) {
      from.data = from.row(0, from.height - 1);
      from.row_step = -from.row_step;
    }
    all.placements.push_back({from, to, flag});
  }
  return all;
}

// ---- pad ----

struct Padding {
  // Of the output.
  [[nodiscard]] int64_t extent(int axis, int64_t input) const {
    return divide_up(std::max(before[axis] + input + after[axis], least[axis]), multiple) *
           multiple;
  }
  [[nodiscard]] int64_t margin(int axis, int64_t input) const {
    return before[axis] +
           padded_before(extent(axis, input) - before[axis] - input - after[axis], anchor, axis);
  }

  std::array<int64_t, 2> least, before, after;
  int64_t multiple;
  Anchor anchor;
};

using Side = std::optional<int64_t>;

Padding prepare_pad(std::optional<Dims> size, double /*value*/, Side multiple, Anchor anchor,
                    Side top, Side left, Side bottom, Side right) {
  if (!size && !multiple && !top && !left && !bottom && !right)
    fail(OD_ERROR_TYPE,
         "attribute 'size' is missing; give it, or 'multiple', or a side such as 'top'");
  if (size) check_size(*size);
  return {{size ? (*size)[0] : 0, size ? (*size)[1] : 0},
          {top.value_or(0), left.value_or(0)},
          {bottom.value_or(0), right.value_or(0)},
          multiple.value_or(1),
          anchor};
}

Shape padded_shape(Input x, State<Padding> padding, std::optional<Dims> /*size*/, double value) {
  check_image(x);
  (void)kit::pixel_of(x, 1, {&value, 1}, "value");
  const Images images(x);
  return with_size(x, padding->extent(0, images.height), padding->extent(1, images.width));
}

Placing pad(Call call, State<Padding> padding, std::optional<Dims> /*size*/, double value) {
  Placing all{{}, value};
  for (const auto& [x, y, flag] : regions_of(call, {}))
    all.placements.push_back(
        {x, y, false, padding->margin(0, x.height), padding->margin(1, x.width)});
  return all;
}

}  // namespace

Op crop_op() {
  Arg box = kBoxArg;
  box.flags |= OD_ARG_SETS_SHAPE | OD_ARG_CROPS_INPUT | OD_ARG_CROPS_OUTPUT;
  Op described =
      op("crop", "Copies a box of an image, or its centre.")
          .version(2)
          .input("x", kAnyImageArg)
          .input("box", box)
          .output("y")
          .optional<Dims>("size", size_attr("Instead of a box: the height and width to keep "
                                            "of the centre."))
          .attr("rounding", "even", rounding_attr())
          .shapes<cropped_shape>()
          .example("uint8[48,64,3] int32[4]=5,7,30,41")
          .example("float32[2,37,53,1] int32[2,4]=0,0,9,8,28,45,9,8")
          .example("uint8[48,64,3]", "size=1,1")
          .example("float32[37,53]", "size=20,31");
  return add_placing_kernels<crop>(described);
}

Op flip_op() {
  Op described =
      op("flip", "Mirrors an image, unless its flag is false.")
          .input("x", kAnyImageArg)
          .input("flag", kFlagArg)
          .output("y", like("x"))
          .attr("axis", "horizontal",
                {.doc = "Horizontal swaps left and right.", .choices = {"horizontal", "vertical"}})
          .shapes<check_flip>()
          .example("uint8[48,64,3]")
          .example("float32[3,37,53,2] bool[3]=1,0,1", "axis=vertical")
          .example("uint16[9,7,5]");
  return add_placing_kernels<flip>(described);
}

Op pad_op() {
  Op described =
      op("pad", "Puts an image into a larger one.")
          .version(2)
          .input("x", kAnyImageArg)
          .output("y")
          .optional<Dims>("size",
                          size_attr("Height and width. A side that is longer already stays."))
          .attr("value", 0.0, {.doc = "Of every channel of the new pixels."})
          .optional<int64_t>("multiple", {.doc = "Pads each side further, to a multiple of this.",
                                          .range = {{1, kMostPixels}}})
          .attr("anchor", "center", anchor_attr());
  for (const char* side : {"top", "left", "bottom", "right"})
    described.optional<int64_t>(
        side, {.doc = "Adds that many pixels there first.", .range = {{0, kMostPixels}}});
  described.prepare<prepare_pad>()
      .shapes<padded_shape>()
      .example("uint8[48,64,3]", "size=57,70 value=114")
      .example("float32[2,37,53,1]", "multiple=16 anchor=top_left left=3 value=0.5")
      .example("int64[9,7,5]", "size=12,8 value=255");
  return add_placing_kernels<pad>(described);
}

}  // namespace od::image
