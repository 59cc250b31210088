// image.masks_in and image.masks_out: between torchvision's layouts of a mask and that of an image.
#include "image/general.hpp"
#include "image/ops.hpp"
#include "kit/host/units.hpp"

namespace od::image {
namespace {

using namespace kit::move_unit;

Shape planes_shape(Input x, Input image, Input boxes) {
  check_image(image);
  const Images whole(image);
  const std::array size{whole.height, whole.width};
  const bool has_several =
      x.rank() == 3 && (x.shape(0) == 0 || std::ranges::equal(x.shape().last(2), size));
  if (has_several && boxes && boxes.rank() == 2 && x.shape(0) != boxes.shape(0))
    fail(OD_ERROR_VALUE, "the mask has ", x.shape(0), " planes, but there are ", boxes.shape(0),
         " boxes; expected a plane for each, or one mask of shape HW");
  if (has_several || ((x.rank() == 2 || (x.rank() == 3 && x.shape(2) == 1)) &&
                      std::ranges::equal(x.shape().first(2), size)))
    return {x.dtype(), {has_several ? x.shape(0) : 1, whole.height, whole.width, 1}};
  fail(OD_ERROR_VALUE, "the mask has shape ", shape_text(x.shape()), ", but its image is ",
       shape_text(size), "; expected that size, or several planes of it");
}

// A mask of one plane for all objects keeps its axes.
bool is_one_plane(View planes, View original) {
  return original.rank() == 2 || (original.shape(2) == 1 && original.shape(0) != planes.shape(0));
}

Shape mask_shape(Input x, Input original, Input kept) {
  if (x.rank() != 4 || x.shape(3) != 1 || original.rank() < 2 || original.rank() > 3 ||
      (is_one_plane(x, original) && x.shape(0) != 1))
    fail(OD_ERROR_VALUE, "input 'x' has shape ", shape_text(x.shape()),
         "; expected NHW1, as image.masks_in gives");
  if (is_one_plane(x, original)) return {x.dtype(), x.shape().subspan(1, original.rank())};
  for (int64_t at = 0; kept && at < kept.size(); ++at) {
    const int64_t index = kept.data<int64_t>()[at];
    if (index < 0 || index >= x.shape(0))
      fail(OD_ERROR_VALUE, "box ", index, " is kept, but there are ", x.shape(0), " masks");
  }
  return {x.dtype(), {kept ? kept.size() : x.shape(0), x.shape(1), x.shape(2)}};
}

// The one of the two that has four axes gives the size.
void copy_planes(Call call) {
  std::vector<Move> moves;
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    const View x = call.input(0, sample), y = call.output(0, sample);
    const bool selects =
        x.rank() == 4 && call.input(2, sample) && !is_one_plane(x, call.input(1, sample));
    Images to(y.rank() == 4 ? y : x), from = to;
    const int64_t item = x.item_size(), bytes = to.height * to.width * item;
    to.count = 1;
    for (int64_t plane = 0; plane * bytes < y.bytes(); ++plane) {
      from.data =
          x.data() + (selects ? call.input(2, sample).data<int64_t>()[plane] : plane) * bytes;
      to.data = y.data() + plane * bytes;
      moves.push_back({from, to, item, every(to.width * item), every(item)});
    }
  }
  move_pixels(call, moves);
}

}  // namespace

Op masks_in_op() {
  Op described =
      op("masks_in",
         "Checks a mask against its image, and gives it as NHW1 for the other operators.")
          .input("x", {.doc = "HW or HW1; or NHW, with a plane for each object. Of any dtype."})
          .input("image", {.dtypes = OD_ANY_DTYPE, .flags = OD_ARG_SHAPE_ONLY})
          .input("boxes", {"Nx4: then NHW must have N planes.", OD_ANY_DTYPE,
                           OD_ARG_SHAPE_ONLY | OD_ARG_OPTIONAL})
          .output("y")
          .shapes<planes_shape>()
          .example("int64[48,64] uint8[48,64,3]");
  return kit::add_unit_kernels<copy_planes, why_not_on_vulkan>(described, 0);
}

Op masks_out_op() {
  Op described =
      op("masks_out", "Gives a mask the axes that it had before image.masks_in.")
          .input("x", {.doc = "NHW1, of any dtype."})
          .input("original", {.dtypes = OD_ANY_DTYPE, .flags = OD_ARG_SHAPE_ONLY})
          .input("kept", {.doc = "For a plane for each object: the indices of those to keep.",
                          .dtypes = OD_INT64,
                          .flags = OD_ARG_HOST | OD_ARG_OPTIONAL | OD_ARG_SETS_SHAPE})
          .output("y")
          .shapes<mask_shape>()
          .example("uint8[3,48,64,1] uint8[3,20,30] int64[2]=2,0");
  return kit::add_unit_kernels<copy_planes, why_not_on_vulkan>(described, 0);
}

}  // namespace od::image
