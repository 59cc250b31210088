// As `Apply` in kernels.hpp. With DOUBLE it is for float64, which few devices have.
#version 460
#extension GL_GOOGLE_include_directive : require
#define INPUTS 2
#include "core/map.glsl"
#include "core/real.glsl"

layout(constant_id = 6) const bool kMultiplies = false;

#define COMBINE(a, b) (kMultiplies ? (a) * (b) : (a) + (b))

// Whether a subnormal float can matter, which the device may take for zero.
bool is_tiny(float a, float b) {
  const uint left = (floatBitsToUint(a) >> 23) & 0xFF, right = (floatBitsToUint(b) >> 23) & 0xFF;
  return kMultiplies ? min(left, right) == 0 || left + right <= 128 : max(left, right) < 27;
}

uint combine_tiny(uint a, uint b) {
  const uint sign = uint(sign_of(kFromBytes)), infinity = uint(infinity_of(kFromCode, kFromBytes));
  int a_exponent, b_exponent;
  const uint64_t left = magnitude_of(a, a_exponent), right = magnitude_of(b, b_exponent);
  if (kMultiplies) {
    const uint larger = max(a & (sign - 1), b & (sign - 1));
    if (larger > infinity || (larger == infinity && left * right == 0)) return sign - 1;
    if (larger == infinity) return infinity | ((a ^ b) & sign);
    return uint(to_real((a ^ b) >= sign, left * right, a_exponent + b_exponent));
  }
  const int least = min(a_exponent, b_exponent);
  const int64_t sum = (a >= sign ? -1 : 1) * int64_t(left << (a_exponent - least)) +
                      (b >= sign ? -1 : 1) * int64_t(right << (b_exponent - least));
  return uint(to_real(sum < 0 || (a & b) >= sign, abs(sum), least));
}

uint64_t apply(uint64_t a, uint64_t b) {
#ifdef DOUBLE
  return doubleBitsToUint64(COMBINE(uint64BitsToDouble(a), uint64BitsToDouble(b)));
#else
  if (kToBytes == 8) return COMBINE(a, b);
  const uint left = uint(a), right = uint(b);
  if (kToCode == kBool) return min(COMBINE(left, right), 1u);
  if (kToCode <= kUInt) return COMBINE(left, right);
  const bool is_brain = kToCode == kBrain;
  const float x = kToBytes == 4 ? uintBitsToFloat(left) : widen(left, is_brain);
  const float y = kToBytes == 4 ? uintBitsToFloat(right) : widen(right, is_brain);
  if ((kToBytes == 4 || is_brain) && is_tiny(x, y)) return combine_tiny(left, right);
  return kToBytes == 4 ? floatBitsToUint(COMBINE(x, y)) : narrow(COMBINE(x, y), is_brain);
#endif
}
