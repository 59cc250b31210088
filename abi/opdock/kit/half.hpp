// The narrow floats, to and from float: widen(x) and narrow<T>(x). Rounding is to nearest, ties to
// even. The host's forms for 16 bits have no branches, so that loops over them vectorise.
#pragma once

#include <bit>
#include <concepts>

#include "opdock/kit/shared.hpp"

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

namespace od {

template <class T>
constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

OD_SHARED uint32_t bits_of(float value) {
#ifdef __CUDA_ARCH__
  return __float_as_uint(value);
#else
  return std::bit_cast<uint32_t>(value);
#endif
}

OD_SHARED float float_of(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __uint_as_float(bits);
#else
  return std::bit_cast<float>(bits);
#endif
}

OD_SHARED float widen(BFloat16 value) { return float_of(uint32_t{value.bits} << 16); }

OD_SHARED float widen(Float16 value) {
#ifdef __CUDA_ARCH__
  return __half2float(__ushort_as_half(value.bits));
#else
  const uint32_t magnitude = value.bits & 0x7FFFU;
  const uint32_t rebias = (magnitude >= 0x7C00 ? 255U - 31 : 127U - 15) << 23;
  const uint32_t normal = (magnitude << 13) + rebias;
  const uint32_t subnormal =
      bits_of(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F);
  return float_of((magnitude < 0x400 ? subnormal : normal) | ((value.bits & 0x8000U) << 16));
#endif
}

OD_SHARED float widen(float value) { return value; }

OD_SHARED float widen(Float8E5M2 value) {
  return widen(Float16{static_cast<uint16_t>(value.bits << 8)});
}

OD_SHARED float widen(Float8E4M3 value) {
  const uint32_t magnitude = value.bits & 0x7FU;
  const uint32_t half = magnitude == 0x7F ? 0x7E00 : magnitude << 7;
  return 256 * widen(Float16{static_cast<uint16_t>(half | (value.bits & 0x80U) << 8)});
}

template <std::same_as<float> T>
OD_SHARED T narrow(float value) {
  return value;
}

// E4M3 has no infinity, so what is too large for it becomes a NaN.
template <class T>
  requires std::same_as<T, Float8E4M3> || std::same_as<T, Float8E5M2>
OD_SHARED T narrow(float value) {
  constexpr bool kIsFinite = std::same_as<T, Float8E4M3>;
  constexpr uint32_t kKept = kIsFinite ? 3 : 2, kDropped = 23 - kKept, kBias = kIsFinite ? 7 : 15;
  constexpr uint32_t kLeastNormal = (128 - kBias) << 23, kBeyond = kIsFinite ? 0x7F : 0x7C;
  // Floats just above this are spaced as the subnormals are, so the addition rounds.
  constexpr uint32_t kRounder = kLeastNormal + (kDropped << 23);
  const uint32_t magnitude = bits_of(value) & 0x7FFFFFFFU;
  const uint32_t rounded = magnitude + (1U << (kDropped - 1)) - 1 + ((magnitude >> kDropped) & 1);
  uint32_t bits = magnitude < kLeastNormal
                      ? bits_of(float_of(magnitude) + float_of(kRounder)) - kRounder
                      : (rounded >> kDropped) - ((127 - kBias) << kKept);
  bits = magnitude > 0x7F800000U ? 0x7F : (bits > kBeyond ? kBeyond : bits);
  return {static_cast<uint8_t>(bits | (bits_of(value) >> 24 & 0x80))};
}

template <class Half>
  requires kIsHalf<Half>
OD_SHARED Half narrow(float value) {
  constexpr bool kIsBrain = std::is_same_v<Half, BFloat16>;
#ifdef __CUDA_ARCH__
  return {kIsBrain ? __bfloat16_as_ushort(__float2bfloat16_rn(value))
                   : __half_as_ushort(__float2half_rn(value))};
#else
  const uint32_t magnitude = bits_of(value) & 0x7FFFFFFFU;
  const uint32_t sign = (bits_of(value) >> 16) & 0x8000U;
  constexpr int kDropped = kIsBrain ? 16 : 13;
  const uint32_t tie = (magnitude >> kDropped) & 1;
  uint32_t bits = (magnitude + (1U << (kDropped - 1)) - 1 + tie) >> kDropped;
  // By masks: the compiler would turn a chain of conditions back into branches.
  const auto replace_if = [&bits](bool holds, uint32_t other) {
    bits ^= (bits ^ other) & (0U - static_cast<uint32_t>(holds));
  };
  if constexpr (!kIsBrain) {
    bits -= (127U - 15) << 10;
    replace_if(magnitude >= bits_of(0x1p16F), 0x7C00);
    // Floats from 0.5 to 1 are spaced as float16's subnormals are, so the addition rounds.
    replace_if(magnitude < bits_of(0x1p-14F), bits_of(float_of(magnitude) + 0.5F) - bits_of(0.5F));
  }
  replace_if(magnitude > 0x7F800000U, kIsBrain ? 0x7FC0 : 0x7E00);
  return {static_cast<uint16_t>(sign | bits)};
#endif
}

}  // namespace od
