// The host's side of scaling.glsl.
#pragma once

#include "image/normalize/scaling.hpp"

namespace od::image {

struct ScalingConstants {
  explicit ScalingConstants(const Scaling& scaling)
      : mean(std::to_array(scaling.mean)),
        deviation(std::to_array(scaling.deviation)),
        factor(std::to_array(scaling.byte_factor)) {}

  std::array<float, kMostChannels> mean, deviation, factor;
};

}  // namespace od::image
