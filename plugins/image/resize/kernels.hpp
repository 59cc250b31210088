#pragma once

#include <vector>

#include "image/regions.hpp"
#include "image/resize/arithmetic.hpp"

namespace od::image {

// Resizes each region's `x` to its `y`, across and then down. A region with its flag set comes out
// mirrored left to right.
using Resize = void(Call call, std::span<const Region> regions, const Resizing& resizing);

Resize resize_cpu;
Resize resize_cuda;
Resize resize_vulkan;

// Whether the region's footprints are small enough for the tiles of those. They are without
// antialiasing. If not, the height must stay, or the width not shrink.
using FitsTiles = bool(const Region& region, const Resizing& resizing);

FitsTiles fits_cpu_tiles;
FitsTiles fits_cuda_tiles;
FitsTiles fits_vulkan_tiles;

// What the first two do with a region that does not fit.
void resize_wide_cpu(Call call, const Region& region, const Resizing& resizing);
Resize resize_wide_cuda;

// Whether the GPUs have a kernel of its own for the region, in which each output has two taps.
inline bool enlarges(const Region& region, const Resizing& resizing) {
  const auto& [x, y, flag] = region;
  const Filter filter = resizing.sampling.filter;
  return resizing.is_fixed_point() && !resizing.normalizes && filter != Filter::kBicubic &&
         filter != Filter::kLanczos && x.width <= y.width && x.height <= y.height &&
         std::min(x.width, x.height) >= 2 && y.row_elements() >= 128 &&
         y.row_elements() <= INT32_MAX / 2;
}

// Of such a region: how many output rows, up to `most`, surely need no more than `lines` of input.
inline int rows_within(int lines, const Region& region, int most) {
  const int64_t more = ((lines - 2) * region.y.height - 1) / region.x.height;
  return 1 + static_cast<int>(std::min<int64_t>(more, most - 1));
}

Resize enlarge_cuda;

// On the tensor cores. Returns the regions that do not fit, which it leaves undone.
std::vector<Region> resize_bytes_cuda(Call call, std::span<const Region> regions,
                                      const Resizing& resizing);
FitsTiles fits_cuda_bytes;

// The longest side that the Vulkan kernel takes. It keeps the weights of whole axes, and a driver
// may cut a shader's loops short.
constexpr int64_t kLongestVulkanSide = int64_t{1} << 21;

// Where the pixels go, in the order of their sources.
inline Target target_of(const Region& region) {
  Target y = region.y;
  if (region.flag) {
    y.data = y.pixel(0, 0, y.width - 1);
    y.pixel_step = -y.pixel_step;
  }
  return y;
}

}  // namespace od::image
