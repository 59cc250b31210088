// Gray from RGB, in the fixed point that Pillow and OpenCV use.
#pragma once

#include "common/shared.hpp"

namespace od {

// In 65536ths, which they sum to.
struct LumaWeights {
  uint32_t red, green, blue;
};
constexpr LumaWeights kPillowLuma{19595, 38470, 7471};
constexpr LumaWeights kOpenCvLuma{2 * 9798, 2 * 19235, 2 * 3735};

OD_SHARED uint8_t luma(LumaWeights weights, uint8_t red, uint8_t green, uint8_t blue) {
  return static_cast<uint8_t>(
      (weights.red * red + weights.green * green + weights.blue * blue + 0x8000) >> 16);
}

// For floats, both libraries use these.
constexpr float kRedWeight = 0.299F;
constexpr float kGreenWeight = 0.587F;
constexpr float kBlueWeight = 0.114F;

OD_SHARED float luma(LumaWeights /*weights*/, float red, float green, float blue) {
  return kRedWeight * red + kGreenWeight * green + kBlueWeight * blue;
}

}  // namespace od
