#include "image/images.hpp"

namespace od::image {
namespace {

int height_axis(View tensor) { return tensor.rank() == 4 ? 1 : 0; }

}  // namespace

Images::Images(View tensor)
    : data(tensor.data()),
      count(tensor.rank() == 4 ? tensor.shape(0) : 1),
      height(tensor.shape(height_axis(tensor))),
      width(tensor.shape(height_axis(tensor) + 1)),
      channels(tensor.rank() == 2 ? 1 : tensor.shape(-1)),
      image_step(count > 1 ? tensor.stride(0) * tensor.item_size() : 0),
      row_step(height > 1 ? tensor.stride(height_axis(tensor)) * tensor.item_size() : 0) {}

void join_rows(Images& x, int64_t x_item, Images& y, int64_t y_item) {
  for (int round = 0; round < 2; ++round) {
    const bool contiguous =
        x.row_step == x.row_elements() * x_item && y.row_step == y.row_elements() * y_item;
    if (x.height > 1 && !contiguous) return;
    for (Images* images : {&x, &y}) {
      images->width *= images->height;
      images->height = std::exchange(images->count, 1);
      images->row_step = std::exchange(images->image_step, 0);
    }
  }
}

void check_image(View x) {
  if (x.rank() >= 2 && x.rank() <= 4) return;
  fail(OD_ERROR_VALUE, "input 'x' has rank ", x.rank(), " (shape ", shape_text(x.shape()),
       "); expected an image: HW, HWC or NHWC");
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
