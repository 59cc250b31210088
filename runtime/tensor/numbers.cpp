#include "tensor/numbers.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace od::rt {
namespace {

static_assert(std::numeric_limits<Number>::digits >= 64 &&
              std::endian::native == std::endian::little);

// A float of 16 bits.
struct Half {
  explicit Half(DLDataType dtype)
      : fraction(dtype.code == kDLBfloat ? 7 : 10),
        bias((1 << (14 - fraction)) - 1),
        infinity((2 * bias + 1) << fraction) {}

  [[nodiscard]] Number widen(uint64_t bits) const {
    const int magnitude = static_cast<int>(bits & 0x7FFF);
    const int exponent = std::max(magnitude >> fraction, 1);
    Number value = std::ldexp(magnitude - ((exponent - 1) << fraction), exponent - bias - fraction);
    if (magnitude >= infinity) value = magnitude == infinity ? INFINITY : NAN;
    return bits > 0x7FFF ? -value : value;
  }

  [[nodiscard]] uint64_t narrow(Number value) const {
    if (std::isnan(value)) return infinity | (1 << (fraction - 1));
    const int top = std::clamp(std::ilogb(value), 1 - bias, bias + 1);
    // The leading bit adds one to the exponent, and so does a carry from the rounding.
    const Number bits =
        std::rint(std::ldexp(std::fabs(value), fraction - top)) + ((top + bias - 1) << fraction);
    return static_cast<uint64_t>(std::min<Number>(bits, infinity)) |
           (std::signbit(value) ? 0x8000 : 0);
  }

  int fraction, bias, infinity;
};

uint64_t encode(DLDataType dtype, Number value) {
  if (!is_float(dtype))
    return value < 0 ? static_cast<uint64_t>(static_cast<int64_t>(value))
                     : static_cast<uint64_t>(value);
  if (dtype.bits == 16) return Half(dtype).narrow(value);
  return dtype.bits == 64 ? std::bit_cast<uint64_t>(static_cast<double>(value))
                          : std::bit_cast<uint32_t>(static_cast<float>(value));
}

}  // namespace

Number read_number(DLDataType dtype, const std::byte* element) {
  uint64_t bits = 0;
  std::memcpy(&bits, element, item_size(dtype));
  if (dtype.code == kDLBool) return bits != 0 ? 1 : 0;
  if (dtype.code == kDLUInt) return bits;
  if (dtype.code == kDLInt)
    return static_cast<int64_t>(bits << (64 - dtype.bits)) >> (64 - dtype.bits);
  if (dtype.bits == 16) return Half(dtype).widen(bits);
  return dtype.bits == 64 ? std::bit_cast<double>(bits)
                          : std::bit_cast<float>(static_cast<uint32_t>(bits));
}

bool holds(DLDataType dtype, Number value) {
  if (is_float(dtype)) return true;
  const Number count = std::ldexp(Number{1}, dtype.code == kDLBool ? 1 : dtype.bits);
  const Number least = dtype.code == kDLInt ? -count / 2 : 0;
  return value == std::trunc(value) && value >= least && value < least + count;
}

void write_number(DLDataType dtype, Number value, std::byte* element) {
  const uint64_t bits = encode(dtype, value);
  std::memcpy(element, &bits, item_size(dtype));
}

}  // namespace od::rt
