// Images, which are HW, HWC or NHWC, as the kernels of this plugin see them.
#pragma once

#include "common/shared.hpp"

namespace od::image {

// A tensor whose rows are packed: pixels and their channels lie without gaps. Rows and images may
// be any distance apart.
struct Images {
  std::byte* data;
  int64_t count, height, width, channels;
  int64_t image_step, row_step;  // in bytes

  Images() = default;
  explicit Images(View tensor);

  template <class T = std::byte>
  OD_SHARED T* row(int64_t image, int64_t y) const {
    return reinterpret_cast<T*>(data + image * image_step + y * row_step);
  }
  OD_SHARED int64_t row_elements() const { return width * channels; }
};

// For work pixel by pixel: joins the rows, and then the images, that are contiguous in both.
void join_rows(Images& x, int64_t x_item, Images& y, int64_t y_item);

// Throws unless input 'x' is an image, or a dense batch of them.
void check_image(View x);

// A `supports` test: whether every sample of the first input and output has packed rows.
const char* needs_packed_rows(Call call);

// Adds two kernels over one function: the first takes packed rows where they lie, and the second
// has the runtime compact anything else.
template <auto Run>
Op& add_row_kernels(Op& op, DLDeviceType device, uint64_t traits) {
  constexpr od_dtypes kDtypes = OD_UINT8 | OD_FLOAT32;
  op.kernel<Run, needs_packed_rows>(
      device, {.dtypes = kDtypes, .traits = traits | OD_KERNEL_STRIDED, .name = "rows"});
  return op.kernel<Run>(device, {.dtypes = kDtypes, .traits = traits, .name = "compact"});
}

}  // namespace od::image
