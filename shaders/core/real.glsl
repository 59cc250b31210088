// Floats of any format, taken apart and put together with integers. It follows map.glsl.

// A float format's bits after the point, the bias of its exponent, and its infinity.
int fraction_of(int code, int bytes) {
  return code == kBrain ? 7 : (bytes == 2 ? 10 : (bytes == 4 ? 23 : 52));
}
int bias_of(int code, int bytes) { return (1 << (8 * bytes - 2 - fraction_of(code, bytes))) - 1; }
uint64_t infinity_of(int code, int bytes) {
  return uint64_t(2 * bias_of(code, bytes) + 1) << fraction_of(code, bytes);
}

uint64_t sign_of(int bytes) { return 1ul << (8 * bytes - 1); }

int top_bit(uint64_t value) {
  const uvec2 halves = unpackUint2x32(value);
  return halves.y != 0 ? 32 + findMSB(halves.y) : findMSB(halves.x);
}

// value * 2^exponent, rounded to nearest and ties to even. The result must fit.
uint64_t scaled(uint64_t value, int exponent) {
  if (exponent >= 0) return value << exponent;
  if (exponent < -63) return 0;
  const uint64_t kept = value >> -exponent, lost = value << (64 + exponent);
  return kept + ((lost | (kept & 1)) > sign_of(8) ? 1 : 0);
}

// The output's nearest float to magnitude * 2^exponent.
uint64_t to_real(bool is_negative, uint64_t magnitude, int exponent) {
  const int fraction = fraction_of(kToCode, kToBytes), bias = bias_of(kToCode, kToBytes);
  const int top = max(top_bit(magnitude) + exponent, 1 - bias);
  // The leading bit adds one to the exponent, and so does a carry from the rounding.
  const uint64_t bits =
      (uint64_t(top + bias - 1) << fraction) + scaled(magnitude, exponent + fraction - top);
  return (magnitude == 0 ? 0 : min(bits, infinity_of(kToCode, kToBytes))) |
         (is_negative ? sign_of(kToBytes) : 0);
}

// An input's value, without its sign, is magnitude * 2^exponent.
uint64_t magnitude_of(uint64_t bits, out int exponent) {
  const int fraction = fraction_of(kFromCode, kFromBytes);
  bits &= sign_of(kFromBytes) - 1;
  const int biased = max(int(bits >> fraction), 1);
  exponent = biased - bias_of(kFromCode, kFromBytes) - fraction;
  return bits - (uint64_t(biased - 1) << fraction);
}
