#include "opdock/kit/detail/images.hpp"

#include "opdock/kit/detail/image_rank.hpp"

namespace od::image {
namespace {

void join(Images& x, int64_t x_pixel, Images& y, int64_t y_pixel) {
  for (int round = 0; round < 2; ++round) {
    const bool contiguous = x.row_step == x.width * x_pixel && y.row_step == y.width * y_pixel;
    if (x.height != 1 && !contiguous) return;
    for (Images* images : {&x, &y}) {
      images->width *= images->height;
      images->height = std::exchange(images->count, 1);
      images->row_step = std::exchange(images->image_step, 0);
    }
  }
}

}  // namespace

Bounds Images::bounds(int64_t item) const {
  Bounds bounds;
  bounds.low = data;
  bounds.high = data + row_elements() * item;
  for (const int64_t reach : {(count - 1) * image_step, (height - 1) * row_step}) {
    (reach < 0 ? bounds.low : bounds.high) += reach;
  }
  return bounds;
}

Target::Target(View tensor, bool is_planar) : Target(Images(tensor), tensor.item_size()) {
  if (!is_planar) return;
  channels = tensor.shape(-3);
  height = tensor.shape(-2);
  width = tensor.shape(-1);
  pixel_step = tensor.item_size();
  row_step = tensor.stride(-2) * pixel_step;
  channel_step = tensor.stride(-3) * pixel_step;
}

void join_rows(Images& x, int64_t x_item, Images& y, int64_t y_item) {
  join(x, x.channels * x_item, y, y.channels * y_item);
}

void join_rows(Images& x, int64_t x_item, Target& y) {
  join(x, x.channels * x_item, y, y.pixel_step);
}

void check_image(View x) { check_image_rank(x, "x"); }

void check_bounded(View x) {
  check_image(x);
  const Images images(x);
  constexpr int64_t kMost = int64_t{1} << 30;
  if (images.width <= kMost && images.height <= kMost / std::max<int64_t>(images.width, 1)) return;
  fail(OD_ERROR_VALUE, "input 'x' has shape ", shape_text(x.shape()), ", over the limit of ", kMost,
       " pixels");
}

void check_channels(View x) {
  check_image(x);
  if (x.rank() == 2 || (x.shape(-1) >= 1 && x.shape(-1) <= kMostChannels)) return;
  fail(OD_ERROR_VALUE, "input 'x' has ", x.shape(-1), " channels (shape ", shape_text(x.shape()),
       "); expected 1 to 4, on the last axis");
}

const char* needs_packed_rows(Call call) {
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    for (const View tensor : {View(call.input(0, sample)), View(call.output(0, sample))}) {
      if (tensor && !tensor.is_compact(height_axis(tensor) + 1)) {
        return "the pixels of a row do not lie side by side";
      }
    }
  }
  return nullptr;
}

}  // namespace od::image
