// Cropping, flipping and padding are all one job: to put images into others.
#pragma once

#include "image/regions.hpp"

namespace od::image {

// Where `x` starts when it is centred in `y`. An odd pixel is left over at the end.
OD_SHARED int64_t margin(int64_t x_extent, int64_t y_extent) { return (y_extent - x_extent) / 2; }

// Puts each region's `x` in the centre of its `y`, and fills what is left. A region with its flag
// set is mirrored left to right, and must leave nothing. `fill` holds the element's bytes, repeated
// to make a word.
using PlaceKernel = void(Call call, std::span<const Region> regions, uint32_t fill);

PlaceKernel place_cpu;
PlaceKernel place_cuda;
PlaceKernel place_vulkan;

}  // namespace od::image
