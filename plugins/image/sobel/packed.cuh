// The Sobel filter on 16 uint8 elements a lane, two to an instruction.
//
// A byte in a half-word is a subnormal float16 of that many 2^-24, and sums stay exact up to 2048
// of them. So half2 arithmetic gives packed signed integers, with no conversion on the way in.
#pragma once

#include <cuda_fp16.h>

#include "image/sobel/kernels.hpp"

namespace od::image {

constexpr int kPairs = 8;

// What a lane reads for a row of the zero border.
static __device__ const uint4 kZeros[4] = {};

__device__ __forceinline__ __half2 as_pair(uint32_t bits) {
  return reinterpret_cast<__half2&>(bits);
}
__device__ __forceinline__ uint32_t as_bits(__half2 pair) {
  return reinterpret_cast<uint32_t&>(pair);
}

// Bytes `at` and `at + 2`.
__device__ __forceinline__ uint32_t pair_at(const uint32_t (&words)[6], int at) {
  const auto within = [&](int word) {
    return __byte_perm(words[word], 0, at % 2 ? 0x4341 : 0x4240);
  };
  return at % 4 < 2 ? within(at / 4) : __byte_perm(within(at / 4), within(at / 4 + 1), 0x5432);
}

// Pair p holds elements 4 * (p / 2) + p % 2, and two after that.
struct PackedRow {
  __half2 difference[kPairs], smooth[kPairs];
};

// `words` start four bytes before the lane's elements.
template <int kChannels>
__device__ __forceinline__ PackedRow packed_row(const uint32_t (&words)[6]) {
  PackedRow row;
#pragma unroll
  for (int p = 0; p < kPairs; ++p) {
    const int at = 4 + 4 * (p / 2) + p % 2;
    const __half2 before = as_pair(pair_at(words, at - kChannels));
    const __half2 after = as_pair(pair_at(words, at + kChannels));
    row.difference[p] = __hsub2(after, before);
    row.smooth[p] =
        __hfma2(as_pair(pair_at(words, at)), __float2half2_rn(2), __hadd2(before, after));
  }
  return row;
}

__device__ __forceinline__ float fast_length(float dx, float dy) {
  float root;
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(__fmaf_rn(dx, dx, dy * dy)));
  return root;
}

// No root of an integer up to 255^2 is within 4e-4 of a half, far more than the fast square root
// can be off. Back in a subnormal, the root is rounded, and its bits are that integer.
__device__ __forceinline__ uint32_t magnitude_pair(const __half2& dx, const __half2& dy) {
  const __half2 roots = __floats2half2_rn(fast_length(__low2float(dx), __low2float(dy)),
                                          fast_length(__high2float(dx), __high2float(dy)));
  return __vminu2(as_bits(roots), 0x00FF00FF);
}

// From sign and magnitude to two's complement: 1024 more is positive, and its bits are its value.
__device__ __forceinline__ uint32_t as_int16_pair(const __half2& pair) {
  return (as_bits(__hadd2(pair, as_pair(0x04000400))) + 0x7C007C00) ^ 0x80008000;
}

template <Gradient kGradient, int kWords>
__device__ __forceinline__ void combine(const PackedRow& above, const PackedRow& level,
                                        const PackedRow& below, uint32_t (&words)[kWords]) {
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    uint32_t results[2];
#pragma unroll
    for (int odd = 0; odd < 2; ++odd) {
      const int p = 2 * k + odd;
      const __half2 dx = __hfma2(level.difference[p], __float2half2_rn(2),
                                 __hadd2(above.difference[p], below.difference[p]));
      const __half2 dy = __hsub2(below.smooth[p], above.smooth[p]);
      if constexpr (kGradient == Gradient::kMagnitude) {
        results[odd] = magnitude_pair(dx, dy);
      } else {
        results[odd] = as_int16_pair(kGradient == Gradient::kDx ? dx : dy);
      }
    }
    if constexpr (kGradient == Gradient::kMagnitude) {
      words[k] = results[0] + results[1] * 256;
    } else {
      words[2 * k] = __byte_perm(results[0], results[1], 0x5410);
      words[2 * k + 1] = __byte_perm(results[0], results[1], 0x7632);
    }
  }
}

}  // namespace od::image
