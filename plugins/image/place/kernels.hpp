// Cropping, flipping and padding are all one job: to put images into others.
#pragma once

#include "image/regions.hpp"

namespace od::image {

// Puts `x` into `y` at that place, and fills what is left. One that mirrors must leave nothing.
struct Placement {
  Images x;
  Target y;
  bool mirrors = false;
  int64_t top = 0, left = 0;
};

// Elements have 1 or 4 bytes. `fill` holds those of one, repeated to make a word.
using PlaceKernel = void(Call call, std::span<const Placement> placements, int64_t item,
                         uint32_t fill);

PlaceKernel place_cpu;
PlaceKernel place_cuda;
PlaceKernel place_vulkan;

// The same for compact outputs of any dtype and channels, with `value` as the fill.
void place_any(Call call, std::span<const Placement> placements, double value);

}  // namespace od::image
