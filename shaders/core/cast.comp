// As `convert` in convert.hpp. What a float cannot hold is converted with integers, so that it is
// exact on a device without doubles too.
#version 460
#extension GL_GOOGLE_include_directive : require
#define INPUTS 1
#include "core/map.glsl"
#include "core/real.glsl"

bool is_real(int code) { return code == kFloat || code == kBrain; }

uint64_t to_integer(bool is_negative, uint64_t magnitude) {
  const uint64_t sign = sign_of(kToBytes);
  if (kToCode == kUInt) return is_negative ? 0 : min(magnitude, sign + (sign - 1));
  return is_negative ? 0 - min(magnitude, sign) : min(magnitude, sign - 1);
}

// To a float of at most four bytes, or an integer of at most two.
uint from_float(float value) {
  if (is_real(kToCode)) {
    if (kToBytes == 4) return floatBitsToUint(value);
    if (kFromBytes == 1) return pack_exact(value, 0.0, kToCode == kBrain);
    return narrow(value, kToCode == kBrain);
  }
  const float size = float(kToBytes == 1 ? 256 : 65536), least = kToCode == kInt ? -size / 2 : 0;
  return is_nan(value) ? 0 : int(roundEven(clamp(value, least, least + size - 1)));
}

uint64_t from_integer(uint64_t bits) {
  if (kFromBytes <= 2 && is_real(kToCode) && kToBytes <= 4) {
    const int value = kFromCode == kInt ? bitfieldExtract(int(bits), 0, 8 * kFromBytes) : int(bits);
    return from_float(float(value));
  }
  const bool is_negative = kFromCode == kInt && bits >= sign_of(kFromBytes);
  const uint64_t magnitude = is_negative ? 2 * sign_of(kFromBytes) - bits : bits;
  return is_real(kToCode) ? to_real(is_negative, magnitude, 0) : to_integer(is_negative, magnitude);
}

uint64_t from_real(uint64_t bits) {
  if (kFromBytes <= 4 && kToBytes <= (is_real(kToCode) ? 4 : 2)) {
    return from_float(kFromBytes == 4 ? uintBitsToFloat(uint(bits))
                                      : widen(uint(bits), kFromCode == kBrain));
  }
  const uint64_t infinity = infinity_of(kFromCode, kFromBytes);
  const bool is_negative = bits >= sign_of(kFromBytes);
  bits &= sign_of(kFromBytes) - 1;
  int exponent;
  const uint64_t magnitude = magnitude_of(bits, exponent);
  if (!is_real(kToCode)) {
    const bool is_huge = bits == infinity || top_bit(magnitude) + exponent > 63;
    return bits > infinity ? 0 : to_integer(is_negative, is_huge ? ~0ul : scaled(magnitude, exponent));
  }
  if (bits < infinity) return to_real(is_negative, magnitude, exponent);
  const uint64_t quiet = bits > infinity ? 1ul << (fraction_of(kToCode, kToBytes) - 1) : 0;
  return infinity_of(kToCode, kToBytes) | quiet | (is_negative ? sign_of(kToBytes) : 0);
}

uint64_t apply(uint64_t bits, uint64_t unused) {
  if (kFromCode == kBool) bits = min(uint(bits), 1u);
  if (kFromCode == kToCode && kFromBytes == kToBytes) return bits;
  if (kToCode == kBool) {
    return (is_real(kFromCode) ? bits & (sign_of(kFromBytes) - 1) : bits) != 0 ? 1 : 0;
  }
  return is_real(kFromCode) ? from_real(bits) : from_integer(bits);
}
