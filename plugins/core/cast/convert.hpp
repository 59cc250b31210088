// One element of any dtype as any other: exact, or rounded once, to nearest and ties to even.
// Integers saturate, and NaN gives 0.
#pragma once

#include <cmath>
#include <limits>
#include <utility>

#include "core/dtypes.hpp"

namespace od::core {

// Rounds toward zero, and sets the last bit if anything was lost. A second rounding to a narrower
// type then gives what one rounding would have.
template <class From>
OD_SHARED float round_to_odd(From value) {
  if constexpr (sizeof(From) < 4 || std::is_same_v<From, float>) {
    return static_cast<float>(value);
  } else if constexpr (std::is_same_v<From, double>) {
    const auto nearest = static_cast<float>(value);
    const auto back = static_cast<double>(nearest);
    const uint32_t toward_zero = bits_of(nearest) - (std::fabs(back) > std::fabs(value) ? 1 : 0);
    return float_of(toward_zero | (back < value || back > value ? 1 : 0));
  } else {
    if constexpr (sizeof(From) == 8) {
      constexpr From kExact = From{1} << 53;
      constexpr From kLost = 0x7FF;
      bool is_exact = value < kExact;
      if constexpr (std::is_signed_v<From>) is_exact = is_exact && value > -kExact;
      if (!is_exact && (value & kLost) != 0) value = (value & ~kLost) | (kLost + 1);
    }
    return round_to_odd(static_cast<double>(value));
  }
}

template <class To, class From>
OD_SHARED To saturate(From value) {
  using Limits = std::numeric_limits<To>;
  constexpr To kMin = Limits::min();
  constexpr To kMax = Limits::max();
  if constexpr (std::is_floating_point_v<From>) {
    constexpr From kTooLarge = From{2} * static_cast<From>((kMax >> 1) + 1);
    const From whole = std::rint(value);
    const bool fits = whole >= static_cast<From>(kMin) && whole < kTooLarge;
    const To beyond = whole > 0 ? kMax : (whole < 0 ? kMin : To{0});
    const auto within = static_cast<To>(fits ? whole : From{0});
    return fits ? within : beyond;
  } else {
    if constexpr (std::cmp_less(std::numeric_limits<From>::min(), kMin)) {
      value = value < static_cast<From>(kMin) ? static_cast<From>(kMin) : value;
    }
    if constexpr (std::cmp_greater(std::numeric_limits<From>::max(), kMax)) {
      value = value > static_cast<From>(kMax) ? static_cast<From>(kMax) : value;
    }
    return static_cast<To>(value);
  }
}

template <class To, class From>
OD_SHARED To convert(From value) {
  if constexpr (std::is_same_v<From, Bool>) {
    return convert<To>(static_cast<uint8_t>(value.byte != 0));
  } else if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (kIsHalf<From>) {
    return convert<To>(widen(value));
  } else if constexpr (std::is_same_v<To, Bool>) {
    return {static_cast<uint8_t>(value != 0)};
  } else if constexpr (kIsHalf<To>) {
    return narrow<To>(round_to_odd(value));
  } else if constexpr (std::is_floating_point_v<To>) {
    return static_cast<To>(value);
  } else {
    return saturate<To>(value);
  }
}

}  // namespace od::core
