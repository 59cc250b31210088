#include "image/ops.hpp"
#include "image/kernels.hpp"

#include <cmath>

#include "common/half.hpp"
#include "image/place/kernels.hpp"

namespace od::image {
namespace {

// ---- crop ----

// Half of what is cut, rounded to even as torchvision does.
int64_t centred(int64_t extent, int64_t kept) {
  const int64_t half = (extent - kept) / 2;
  return half + (extent - kept) % 2 * (half % 2);
}

Shape cropped_shape(Input x, Input box, std::optional<Dims> size) {
  check_channels(x);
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

template <PlaceKernel kPlace>
void crop(Call call, Input x, std::optional<Dims> size) {
  const std::span<Region> regions = regions_of(call, {.box = 1});
  for (auto& [from, to, flag] : regions) {
    if (size) {
      from = within(
          from, x.item_size(),
          {centred(from.height, to.height), centred(from.width, to.width), to.height, to.width});
    } else if (from.height != to.height || from.width != to.width) {
      fail(OD_ERROR_VALUE, "input 'box' changed during the call");
    }
  }
  kPlace(call, regions, 0);
}

// ---- flip ----

// In the order of the attribute's choices.
enum class Direction : uint8_t { kHorizontal, kVertical };

void check_flip(Input x, Input flag) {
  check_channels(x);
  check_box_and_flag(x, {}, flag);
}

template <PlaceKernel kPlace>
void flip(Call call, Direction axis) {
  const std::span<Region> regions = regions_of(call, {.flag = 1, .default_flag = true});
  for (auto& [from, to, flag] : regions) {
    if (axis != Direction::kVertical || !std::exchange(flag, false)) continue;
    from.data = from.row(0, from.height - 1);
    from.row_step = -from.row_step;
  }
  kPlace(call, regions, 0);
}

// ---- pad ----

void prepare_pad(Dims size) { check_size(size); }

uint32_t fill_of(View x, double value) {
  if (x.item_size() == sizeof(float)) return bits_of(static_cast<float>(value));
  if (value >= 0 && value <= 255 && value == std::floor(value)) {
    return static_cast<uint32_t>(value) * 0x01010101U;
  }
  fail(OD_ERROR_VALUE, "attribute 'value' is ", value,
       "; expected an integer from 0 to 255, as input 'x' is uint8");
}

Shape padded_shape(Input x, Dims size, double value) {
  check_channels(x);
  fill_of(x, value);
  const Images images(x);
  return with_size(x, std::max(images.height, size[0]), std::max(images.width, size[1]));
}

template <PlaceKernel kPlace>
void pad(Call call, Input x, Dims /*size*/, double value) {
  kPlace(call, regions_of(call, {}), fill_of(x, value));
}

}  // namespace

Op crop_op() {
  Arg box = kBoxArg;
  box.flags |= OD_ARG_SETS_SHAPE | OD_ARG_CROPS_INPUT | OD_ARG_CROPS_OUTPUT;
  Op described =
      op("crop", "Copies a box of an image, or its centre.")
          .input("x", kImageArg)
          .input("box", box)
          .output("y")
          .optional<Dims>("size", size_attr("Instead of a box: the height and width to keep "
                                            "of the centre, which is found as torchvision does."))
          .shapes<cropped_shape>()
          .example("uint8[48,64,3] int32[4]=5,7,30,41")
          .example("float32[2,37,53,1] int32[2,4]=0,0,9,8,28,45,9,8")
          .example("uint8[48,64,3]", "size=1,1")
          .example("float32[37,53]", "size=20,31");
  return add_kernels<crop<place_cpu>, OD_IF_CUDA(crop<place_cuda>),
                     OD_IF_VULKAN(crop<place_vulkan>)>(described);
}

Op flip_op() {
  Op described =
      op("flip", "Mirrors an image, unless its flag is false.")
          .input("x", kImageArg)
          .input("flag", kFlagArg)
          .output("y", like("x"))
          .attr("axis", "horizontal",
                {.doc = "Horizontal swaps left and right.", .choices = {"horizontal", "vertical"}})
          .shapes<check_flip>()
          .example("uint8[48,64,3]")
          .example("float32[3,37,53,2] bool[3]=1,0,1", "axis=vertical");
  return add_kernels<flip<place_cpu>, OD_IF_CUDA(flip<place_cuda>),
                     OD_IF_VULKAN(flip<place_vulkan>)>(described);
}

Op pad_op() {
  Op described =
      op("pad", "Centres an image in a larger one. An odd pixel goes to the bottom or right.")
          .input("x", kImageArg)
          .output("y")
          .required<Dims>("size",
                          size_attr("Height and width. A side that is longer already stays."))
          .attr("value", 0.0, {.doc = "Of every channel of the new pixels."})
          .prepare<prepare_pad>()
          .shapes<padded_shape>()
          .example("uint8[48,64,3]", "size=57,70 value=114")
          .example("float32[2,37,53,1]", "size=8,64 value=0.5");
  return add_kernels<pad<place_cpu>, OD_IF_CUDA(pad<place_cuda>), OD_IF_VULKAN(pad<place_vulkan>)>(
      described);
}

}  // namespace od::image
