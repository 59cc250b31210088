// (x * prescale - mean) / deviation, with the bits that the CPU gives. Declare first kFormat,
// kDivision and the constants of ScalingConstants.
#include "opdock/kit/half.glsl"

const int kFloat32 = 0, kFloat16 = 1, kBFloat16 = 2;
const int kMended = 0, kByFactor = 1, kInIntegers = 2, kByFma = 3;

// A device's division may be off by 2.5 in the last place. This mends it by the remainder, in
// integers. A quotient that is a normal number is never halfway between two floats.
float divide(float dividend, float divisor) {
  const uint a = floatBitsToUint(dividend), b = floatBitsToUint(divisor);
  const uint a_exponent = (a >> 23) & 0xFF, b_exponent = (b >> 23) & 0xFF;
  const uint bottom = (b & 0x7FFFFF) | 0x800000;
  uint top = (a & 0x7FFFFF) | 0x800000;
  const uint lift = top < bottom ? 1 : 0;
  top <<= lift;
  const float inverse = 1.0 / float(bottom);
  uint quotient = uint(float(top) * (inverse * 8388608.0));
  int remainder = int((top << 23) - quotient * bottom);
  const int error = int(floor(float(remainder) * inverse));
  remainder -= error * int(bottom);
  quotient += error + (2 * remainder > int(bottom) ? 1 : 0);
  const uint exponent = a_exponent - b_exponent + 126 - lift;
  if (max(max(a_exponent - 1, b_exponent - 1), exponent) >= 254) return dividend / divisor;
  return uintBitsToFloat(((a ^ b) & 0x80000000) | ((exponent << 23) + quotient));
}

// A finite float other than 0 is this, which has 24 bits, times 2^(exponent - 150).
uint significand_of(uint magnitude, out int exponent) {
  const int shift = max(23 - findMSB(magnitude), 0);
  exponent = max(int(magnitude >> 23), 1) - shift;
  return (magnitude << shift) & 0x7FFFFF | 0x800000;
}

// Slower, but right for a subnormal divisor or quotient, which a device may flush.
float divide_in_integers(float dividend, float divisor) {
  const uint a = floatBitsToUint(dividend) & 0x7FFFFFFF, b = floatBitsToUint(divisor) & 0x7FFFFFFF;
  const uint sign = (floatBitsToUint(dividend) ^ floatBitsToUint(divisor)) & 0x80000000;
  if (a == 0 || a >= 0x7F800000) return uintBitsToFloat(sign | a);
  int a_exponent, b_exponent;
  const uint top = significand_of(a, a_exponent), bottom = significand_of(b, b_exponent);
  const int lift = top < bottom ? 1 : 0, exponent = a_exponent - b_exponent + 126 - lift;
  // Two bits more than a float has; the last also says whether anything remains.
  const uint64_t lifted = uint64_t(top) << (25 + lift), whole = lifted / bottom;
  const uint quotient = uint(whole) | (whole * bottom != lifted ? 1 : 0);
  const int dropped = 2 + clamp(-exponent, 0, 26);
  uint kept = quotient >> dropped;
  kept += (quotient << (32 - dropped) | kept & 1) > 0x80000000 ? 1 : 0;
  return uintBitsToFloat(sign | min((uint(clamp(exponent, 0, 254)) << 23) + kept, 0x7F800000));
}

// Whether the device rounds an fma once. All precise ones of a shader are alike. `probe` is
// 1 + 2^-12, which comes from the host so that no compiler works this out by its own rules.
bool fuses() {
  precise float lost = fma(probe, probe, -(1.0 + 1.0 / 2048));
  return lost != 0.0;
}

// Push constants may be indexed only by what is the same in all lanes, and a channel need not be.
float of_channel(vec4 all, int channel) {
  return channel < 2 ? (channel == 0 ? all.x : all.y) : (channel == 2 ? all.z : all.w);
}

// With kByFactor, it is already rounded to the format.
float scale(float element, int channel) {
  precise float difference = element * prescale - of_channel(mean, channel);
  const float divisor = of_channel(deviation, channel);
  if (kDivision == kMended) return divide(difference, divisor);
  if (kDivision == kInIntegers) return divide_in_integers(difference, divisor);
  precise float product = difference * of_channel(factor, channel);
  if (kDivision == kByFma) {
    [[dont_flatten]] if (!fuses()) return divide(difference, divisor);
    precise float quotient = fma(fma(-product, divisor, difference), of_channel(factor, channel), product);
    return quotient;
  }
  precise float spread = product * (kFormat == kBFloat16 ? 65537.0 : 8193.0);
  precise float rounded = spread - (spread - product);
  return kFormat == kFloat32 ? product : rounded;
}

// Two results of `scale`, in a format of 16 bits.
uint pack_results(float low, float high) {
  const bool is_brain = kFormat == kBFloat16;
  if (kDivision == kByFactor) return pack_exact(low, high, is_brain);
  return narrow(low, is_brain) | narrow(high, is_brain) << 16;
}
