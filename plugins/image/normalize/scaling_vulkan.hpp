// The host's side of scaling.glsl.
#pragma once

#include "image/normalize/scaling.hpp"

namespace od::image {

enum class Division : uint8_t { kMended, kByFactor, kInIntegers };

inline Division division_for(const Scaling& scaling, bool is_bytes) {
  const auto is_extreme = [](float deviation) {
    return std::fabs(deviation) < 0x1p-64F || std::fabs(deviation) > 0x1p64F;
  };
  if (std::ranges::any_of(scaling.deviation, is_extreme)) return Division::kInIntegers;
  return is_bytes && scaling.has_byte_factors ? Division::kByFactor : Division::kMended;
}

struct ScalingConstants {
  explicit ScalingConstants(const Scaling& scaling)
      : mean(std::to_array(scaling.mean)),
        deviation(std::to_array(scaling.deviation)),
        factor(std::to_array(scaling.byte_factor)),
        prescale(scaling.scale) {}

  std::array<float, kMostChannels> mean, deviation, factor;
  float prescale, unused = 0;
};

}  // namespace od::image
