// The vector loop of a resize of bytes, for processors with AVX2. It takes two taps at a time. A
// weight is a 16-bit high part and a few low bits, whose products are summed apart: the high ones
// in 32 bits and the low ones in 16. Together they give Pillow's sum exactly.
#pragma once

#include <array>
#include <vector>

#include "image/resize/cpu_simd.hpp"

namespace od::image {

struct PairedRecipe {
  using Tap = Recipe<int32_t>::Tap;

  struct Pair {
    std::array<int32_t, 2> lines;
    std::array<int16_t, 2> highs;
    std::array<int8_t, 4> lows;  // twice, to fill a word
  };
  struct Output {
    int32_t end;  // of its pairs
    int32_t low_bits;
    int32_t bias;  // keeps the low sum from being negative, and is a multiple of 2^low_bits
  };

  void clear();
  void add_output(std::span<const Tap> taps);

  std::vector<Pair> pairs;
  std::vector<Output> outputs;
};

void mix(Lines<uint8_t> to, Lines<const uint8_t> from, int64_t length, const PairedRecipe& recipe);

}  // namespace od::image
