// float16 and bfloat16, to and from float, as in half.hpp. The device's own conversions may round
// toward zero and flush subnormals.

bool is_nan(float value) { return (floatBitsToUint(value) & 0x7FFFFFFF) > 0x7F800000; }

float widen(uint bits, bool is_brain) {
  if (is_brain) return uintBitsToFloat(bits << 16);
  const uint magnitude = bits & 0x7FFF;
  const uint normal = (magnitude << 13) + ((magnitude >= 0x7C00 ? 255 - 31 : 127 - 15) << 23);
  const uint subnormal = floatBitsToUint(float(magnitude) * (1.0 / (1 << 24)));
  return uintBitsToFloat((magnitude < 0x400 ? subnormal : normal) | (bits & 0x8000) << 16);
}

uint narrow(float value, bool is_brain) {
  const uint magnitude = floatBitsToUint(value) & 0x7FFFFFFF;
  const int dropped = is_brain ? 16 : 13;
  uint bits = (magnitude + (1 << (dropped - 1)) - 1 + ((magnitude >> dropped) & 1)) >> dropped;
  if (!is_brain) {
    // Floats from 0.5 to 1 are spaced as float16's subnormals are, so the addition rounds.
    const uint subnormal = floatBitsToUint(uintBitsToFloat(magnitude) + 0.5) - floatBitsToUint(0.5);
    bits = magnitude < (127 - 14) << 23 ? subnormal : min(bits - ((127 - 15) << 10), 0x7C00);
  }
  if (is_nan(value)) bits = is_brain ? 0x7FC0 : 0x7E00;
  return bits | ((floatBitsToUint(value) >> 16) & 0x8000);
}

// Of two values that the narrow type holds exactly, as normal numbers or zero.
uint pack_exact(float low, float high, bool is_brain) {
  if (is_brain) return floatBitsToUint(low) >> 16 | floatBitsToUint(high);
  return packHalf2x16(vec2(low, high));
}
