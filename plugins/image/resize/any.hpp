// Resizes images of any kind on the call's device, by the tuned kernels where those take them.
#pragma once

#include "image/resize/kernels.hpp"

namespace od::image {

// The dtype is that of the call's first input. Unless the image is usual, an output that is not
// normalized must be compact. Changes the regions' `x`.
void resize_any(Call call, std::span<Region> regions, Resizing resizing);

// For uint8 and float32 whose last of two or four channels is alpha. The outputs are compact.
void resize_premultiplied(Call call, std::span<Region> regions, const Resizing& resizing);

}  // namespace od::image
