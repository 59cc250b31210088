// Images, which are HW, HWC or NHWC, as the kernels see them.
#pragma once

#include "opdock/kit/shared.hpp"

namespace od::image {

inline int height_axis(View tensor) { return tensor.rank() == 4 ? 1 : 0; }

// A tensor whose rows are packed: pixels and their channels lie without gaps. Rows and images may
// be any distance apart.
struct Images {
  std::byte* data;
  int64_t count, height, width, channels;
  int64_t image_step, row_step;  // in bytes

  Images() = default;
  explicit Images(View tensor)
      : data(tensor.data()),
        count(tensor.rank() == 4 ? tensor.shape(0) : 1),
        height(tensor.shape(height_axis(tensor))),
        width(tensor.shape(height_axis(tensor) + 1)),
        channels(tensor.rank() == 2 ? 1 : tensor.shape(-1)),
        image_step(count > 1 ? tensor.stride(0) * tensor.item_size() : 0),
        row_step(height > 1 ? tensor.stride(height_axis(tensor)) * tensor.item_size() : 0) {}

  template <class T = std::byte>
  OD_SHARED T* row(int64_t image, int64_t y) const {
    return reinterpret_cast<T*>(data + image * image_step + y * row_step);
  }
  OD_SHARED int64_t row_elements() const { return width * channels; }

  // For images that are not empty, of elements of `item` bytes.
  [[nodiscard]] Bounds bounds(int64_t item) const;
};

// An output whose rows are packed, either pixel by pixel or in a plane for each channel.
struct Target : Images {
  int64_t pixel_step, channel_step;  // in bytes

  Target() = default;
  Target(const Images& images, int64_t item)
      : Images(images), pixel_step(channels * item), channel_step(item) {}
  // With `is_planar`, it is CHW or NCHW.
  Target(View tensor, bool is_planar);

  OD_SHARED std::byte* pixel(int64_t image, int64_t y, int64_t x) const {
    return row(image, y) + x * pixel_step;
  }
};

// For work pixel by pixel: joins the rows, and then the images, that are contiguous in both.
void join_rows(Images& x, int64_t x_item, Images& y, int64_t y_item);
void join_rows(Images& x, int64_t x_item, Target& y);

// Calls run(to, from, pixels) on the CPU's threads, for runs of pixels that cover the images.
template <class Run>
void each_run(Call call, Images x, int64_t x_item, Target y, const Run& run) {
  join_rows(x, x_item, y);
  const int64_t pixel = x.channels * x_item;
  Walk<2> rows;
  rows.add({y.height, {y.row_step, x.row_step}});
  rows.add({y.count, {y.image_step, x.image_step}});
  call.parallel_for(y.count * y.height * y.width, grain_for(pixel),
                    [&](int64_t begin, int64_t end) {
                      rows.each_run({y.width, {y.pixel_step, pixel}}, begin, end,
                                    [&](Walk<2>::Offsets at, int64_t count) {
                                      run(y.data + at[0], x.data + at[1], count);
                                    });
                    });
}

// Throws unless input 'x' is an image, or a dense batch of them.
void check_image(View x);

// The same, and that it has at most 2^30 pixels.
void check_bounded(View x);

constexpr int kMostChannels = 4;
constexpr Arg kImageArg{.doc = "HW, HWC or NHWC, with 1 to 4 channels."};

// Throws unless it is an image with 1 to kMostChannels channels.
void check_channels(View x);

// A `supports` test: whether every sample of the first input and output has packed rows.
const char* needs_packed_rows(Call call);
}  // namespace od::image
