// A slow reference for dtypes that shares no code with the kernels. A long double holds every value
// of every dtype exactly.
#pragma once

#include <climits>
#include <cmath>
#include <limits>

#include "support/tensors.hpp"

namespace test {

using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

class NumberFormat {
 public:
  explicit NumberFormat(DLDataType dtype) : dtype_(dtype), bits_(dtype.bits) {
    if (dtype.code == kDLBfloat) fraction_ = 7;
    if (dtype.code == kDLFloat) fraction_ = bits_ == 16 ? 10 : 23 + (bits_ - 32) / 32 * 29;
    bias_ = fraction_ > 0 ? (1 << (bits_ - fraction_ - 2)) - 1 : 0;
  }

  [[nodiscard]] bool is_float() const { return fraction_ > 0; }

  [[nodiscard]] uint64_t load(const Bytes& bytes, size_t index) const {
    uint64_t word = 0;
    std::memcpy(&word, &bytes[index * bits_ / 8], bits_ / 8);
    return word;
  }
  void append(Bytes& bytes, uint64_t word) const {
    for (int shift = 0; shift < bits_; shift += 8) bytes.push_back(word >> shift);
  }

  [[nodiscard]] Exact decode(uint64_t word) const {
    const bool is_negative = (word >> (bits_ - 1)) != 0;
    if (dtype_.code == kDLBool) return word != 0 ? 1 : 0;
    if (dtype_.code == kDLUInt) return word;
    if (dtype_.code == kDLInt) return Exact(word) - (is_negative ? power(bits_) : 0);
    const uint64_t fraction = word & (hidden() - 1);
    const int exponent = static_cast<int>(word >> fraction_) & (2 * bias_ + 1);
    Exact value = Exact(exponent > 0 ? fraction + hidden() : fraction) *
                  power(std::max(exponent, 1) - bias_ - fraction_);
    if (exponent == 2 * bias_ + 1) value = fraction == 0 ? INFINITY : NAN;
    return is_negative ? -value : value;
  }

  // Rounds to nearest, ties to even; integers saturate.
  [[nodiscard]] uint64_t encode(Exact value) const {
    if (dtype_.code == kDLBool) return value != 0 ? 1 : 0;
    if (!is_float()) {
      const Exact low = dtype_.code == kDLInt ? -power(bits_ - 1) : 0;
      const Exact whole =
          std::isnan(value) ? 0 : std::clamp(std::nearbyint(value), low, low + power(bits_) - 1);
      return static_cast<uint64_t>(whole < 0 ? whole + power(bits_) : whole);
    }
    const uint64_t sign = std::signbit(value) ? uint64_t{1} << (bits_ - 1) : 0;
    const uint64_t infinity = (2 * bias_ + 1) * hidden();
    if (std::isnan(value)) return infinity + 1;
    const int exponent = std::max(value == 0 ? INT_MIN : std::ilogb(value), 1 - bias_);
    if (exponent > bias_) return sign | infinity;
    const auto steps =
        static_cast<uint64_t>(std::nearbyint(std::abs(value) * power(fraction_ - exponent)));
    return sign | ((exponent + bias_ - 1) * hidden() + steps);
  }

  // The index of the first element that differs, or -1. One NaN is as good as another.
  [[nodiscard]] int64_t first_difference(const Bytes& a, const Bytes& b) const {
    REQUIRE(a.size() == b.size());
    for (size_t at = 0; at < a.size() * 8 / bits_; ++at) {
      if (load(a, at) == load(b, at)) continue;
      if (!std::isnan(decode(load(a, at))) || !std::isnan(decode(load(b, at)))) {
        return static_cast<int64_t>(at);
      }
    }
    return -1;
  }

 private:
  static Exact power(int exponent) { return std::ldexp(Exact{1}, exponent); }
  [[nodiscard]] uint64_t hidden() const { return uint64_t{1} << fraction_; }

  DLDataType dtype_;
  int bits_;
  int fraction_ = 0;
  int bias_ = 0;
};

inline std::span<const od::NamedDtype> real_dtypes() { return std::span(od::kDtypes).first(13); }

}  // namespace test
