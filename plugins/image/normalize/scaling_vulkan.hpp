// The host's side of scaling.glsl.
#pragma once

#include "image/normalize/scaling.hpp"

namespace od::image {

enum class Division : uint8_t { kMended, kByFactor, kInIntegers, kByFma };

inline Division division_for(const Scaling& scaling, bool is_bytes) {
  const auto within = [](float most) {
    return [most](float x) { return x == 0 || (std::fabs(x) >= 1 / most && std::fabs(x) <= most); };
  };
  if (!std::ranges::all_of(scaling.deviation, within(0x1p64F))) return Division::kInIntegers;
  if (is_bytes && scaling.has_byte_factors) return Division::kByFactor;
  // No step is then subnormal, which a device may flush.
  const auto is_moderate = within(0x1p24F);
  return is_bytes && scaling.has_quick_bytes && is_moderate(scaling.scale) &&
                 std::ranges::all_of(scaling.mean, is_moderate) &&
                 std::ranges::all_of(scaling.deviation, is_moderate)
             ? Division::kByFma
             : Division::kMended;
}

struct ScalingConstants {
  explicit ScalingConstants(const Scaling& scaling)
      : mean(std::to_array(scaling.mean)),
        deviation(std::to_array(scaling.deviation)),
        factor(std::to_array(scaling.has_byte_factors ? scaling.byte_factor : scaling.inverse)),
        prescale(scaling.scale) {}

  std::array<float, kMostChannels> mean, deviation, factor;
  float prescale, probe = 1 + 0x1p-12F;
};

}  // namespace od::image
