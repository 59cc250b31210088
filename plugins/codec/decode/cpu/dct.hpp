// The GPU's inverse DCT, compiled for the CPU.
#pragma once

#include <array>
#include <cstdint>

// NOLINTBEGIN(bugprone-macro-parentheses): they declare their first argument.
#define OD_CONSTANT constexpr
#define FN [[gnu::always_inline]] constexpr
#define UNROLLED(k, count) _Pragma("GCC unroll 8") for (int k = 0; k < (count); ++k)
// A loop that is unrolled is no longer made a vector.
#define OD_EACH_LANE(lane) _Pragma("GCC unroll 1") for (int lane = 0; lane < Blocks::kLanes; ++lane)
// NOLINTEND(bugprone-macro-parentheses)

namespace od::codec::cpu {

using uint = uint32_t;

#include "codec/dct.glsl"

// For the coefficients row by row.
constexpr std::array<uint8_t, 64> kZigzagPlaces = [] {
  std::array<uint8_t, 64> places{};
  for (int at = 0; at < 64; ++at) places[at] = zigzag_place(at / 8, at % 8);
  return places;
}();

}  // namespace od::codec::cpu
