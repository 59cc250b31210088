#include "image/images.hpp"

namespace od::image {

bool is_usual(View x) {
  return (bit_of(x.dtype()) & (OD_UINT8 | OD_FLOAT32)) != 0 &&
         (x.rank() == 2 || (x.shape(-1) >= 1 && x.shape(-1) <= kMostChannels));
}

const char* needs_usual(Call call) {
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    if (!is_usual(call.input(0, sample)))
      return "an image is not uint8 or float32 of 1 to 4 channels";
  }
  return nullptr;
}

const char* needs_unusual(Call call) {
  return needs_usual(call) == nullptr ? "a faster kernel takes it" : nullptr;
}

Shape with_size(View x, int64_t height, int64_t width) {
  Shape shape(x);
  shape[height_axis(x)] = height;
  shape[height_axis(x) + 1] = width;
  return shape;
}

Images in_scratch(Call call, const Images& x, int64_t height, int64_t width, int64_t item) {
  Images made = x;
  made.height = height;
  made.width = width;
  made.row_step = made.row_elements() * item;
  made.image_step = height * made.row_step;
  made.data = call.scratch<std::byte>(made.count * made.image_step, OD_SCRATCH_DEVICE);
  return made;
}

const char* needs_compact_output(Call call) {
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    const View y = call.output(0, sample);
    if (y && !y.is_compact()) return "the output is not compact";
  }
  return needs_packed_rows(call);
}

}  // namespace od::image
