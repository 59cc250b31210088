#pragma once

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
