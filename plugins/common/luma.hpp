// Gray from RGB, in the fixed point that Pillow uses.
#pragma once

#include "opdock/kit/shared.hpp"

namespace od {

// In 65536ths, which they sum to.
struct LumaWeights {
  uint32_t red, green, blue;
};
constexpr LumaWeights kPillowLuma{19595, 38470, 7471};

OD_SHARED uint8_t luma(LumaWeights weights, uint8_t red, uint8_t green, uint8_t blue) {
  return static_cast<uint8_t>(
      (weights.red * red + weights.green * green + weights.blue * blue + 0x8000) >> 16);
}

}  // namespace od
