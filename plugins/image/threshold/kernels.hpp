#pragma once

#include "image/images.hpp"

namespace od::image {

// The attributes in an image's own dtype.
template <class T>
struct Threshold {
  // For bytes it lies from -1 to 255.
  std::conditional_t<std::is_same_v<T, float>, float, int> value;
  T maximum;

  OD_SHARED T operator()(T element) const { return element > value ? maximum : T{}; }
};

struct Thresholds {
  Threshold<uint8_t> bytes;
  Threshold<float> floats;
};

void threshold_cpu(Call call, Input x, Output y, State<Thresholds> thresholds);
void threshold_cuda(Call call, State<Thresholds> thresholds);
void threshold_vulkan(Call call, State<Thresholds> thresholds);

}  // namespace od::image
