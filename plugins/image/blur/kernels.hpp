#pragma once

#include "image/blur/taps.hpp"
#include "image/border.hpp"
#include "image/images.hpp"

namespace od::image {

struct Blur {
  Gaussian gaussian;
  Border border;
};

void blur_cpu(Call call, Input x, Output y, State<Blur> blur);
void blur_cuda(Call call, State<Blur> blur);
void blur_vulkan(Call call, State<Blur> blur);

// For uint8, with a radius of 1 or more, so that each weight is a byte.
void blur_bytes_cuda(Call call, const Taps& taps, Border border);

}  // namespace od::image
