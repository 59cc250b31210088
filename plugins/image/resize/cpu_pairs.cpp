#include "image/resize/cpu_pairs.hpp"

#ifdef __x86_64__
#include <algorithm>
#include <bit>
#include <utility>

#include "common/intrinsics.hpp"

#define OD_PAIRS gnu::target("avx2")

namespace od::image {
namespace {

// With more, the two products of a pair could saturate.
constexpr int kMostLowBits = 7;
// Low parts of this total magnitude, times bytes, span less than 16 bits.
constexpr int kLowBudget = 256;

int32_t low_part(int32_t weight, int bits) {
  const int32_t half = 1 << bits >> 1;
  return ((weight + half) & ((1 << bits) - 1)) - half;
}

// The sums of 16 elements.
struct Sums {
  // As __m256i, GCC would copy each of them in each round.
  using Words = int32_t __attribute__((vector_size(32)));
  using Halves = uint16_t __attribute__((vector_size(32)));

  [[OD_PAIRS]] void add(__m256i taps, __m256i highs, __m256i lows) {
    first += Words(_mm256_madd_epi16(_mm256_unpacklo_epi8(taps, __m256i{}), highs));
    second += Words(_mm256_madd_epi16(_mm256_unpackhi_epi8(taps, __m256i{}), highs));
    low += Halves(_mm256_maddubs_epi16(taps, lows));
  }

  // `drop` is 2^(16 - low_bits), and `point` the number of fractional bits of the high sums.
  [[OD_PAIRS]] [[nodiscard]] __m256i whole(__m256i drop, __m256i point) const {
    const __m256i carry = _mm256_mulhi_epu16(__m256i(low), drop);
    const Words a = first + Words(_mm256_unpacklo_epi16(carry, __m256i{}));
    const Words b = second + Words(_mm256_unpackhi_epi16(carry, __m256i{}));
    return _mm256_packs_epi32(_mm256_srav_epi32(__m256i(a), point),
                              _mm256_srav_epi32(__m256i(b), point));
  }

  Words first, second;
  Halves low;
};

[[OD_PAIRS]] void mix_pairs(Lines<uint8_t> to, Lines<const uint8_t> from, int64_t length,
                            const PairedRecipe& recipe) {
  const PairedRecipe::Pair* const all = recipe.pairs.data();
  int32_t begin = 0;
  for (const auto [end, low_bits, bias] : recipe.outputs) {
    const std::span pairs(all + std::exchange(begin, end), all + end);
    const auto start = Sums::Words{} + ((FixedPoint::kStart - bias) >> low_bits);
    const __m256i drop = _mm256_set1_epi16(static_cast<int16_t>(1 << (16 - low_bits)));
    const __m256i point = _mm256_set1_epi32(FixedPoint::kBits - low_bits);
    for (int64_t next = 0; next < length; next += kLineStep) {
      const int64_t at = std::min(next, length - kLineStep);
      Sums a{start, start, Sums::Halves{} + static_cast<uint16_t>(bias)}, b = a;
      for (const auto& pair : pairs) {
        const auto* const x = from.data + at + pair.lines[0] * from.pitch;
        const auto* const y = from.data + at + pair.lines[1] * from.pitch;
        const __m256i left = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(x));
        const __m256i right = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(y));
        const __m256i highs = _mm256_set1_epi32(std::bit_cast<int32_t>(pair.highs));
        const __m256i lows = _mm256_set1_epi32(std::bit_cast<int32_t>(pair.lows));
        a.add(_mm256_unpacklo_epi8(left, right), highs, lows);
        b.add(_mm256_unpackhi_epi8(left, right), highs, lows);
      }
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(to.data + at),
                          _mm256_packus_epi16(a.whole(drop, point), b.whole(drop, point)));
    }
    to.data += to.pitch;
  }
}

}  // namespace

void PairedRecipe::clear() {
  pairs.clear();
  outputs.clear();
}

void PairedRecipe::add_output(std::span<const Tap> taps) {
  const auto spent = [&](int bits) {
    int32_t sum = 0;
    for (const Tap& tap : taps) sum += std::abs(low_part(tap.weight, bits));
    return sum;
  };
  int bits = kMostLowBits;
  while (spent(bits) > kLowBudget) --bits;

  int32_t below = 0;
  bool is_second = false;
  for (const auto& [line, weight] : taps) {
    int32_t low = low_part(weight, bits), high = (weight - low) >> bits;
    below -= 255 * std::min(low, 0);
    // A high part that is too large is shared among several taps of its line.
    while (high != 0 || low != 0) {
      if (!is_second) pairs.push_back({{line, line}, {}, {}});
      Pair& pair = pairs.back();
      const size_t side = is_second ? 1 : 0;
      pair.lines[side] = line;
      pair.highs[side] = static_cast<int16_t>(std::clamp(high, INT16_MIN, INT16_MAX));
      pair.lows[side] = pair.lows[side + 2] = static_cast<int8_t>(std::exchange(low, 0));
      high -= pair.highs[side];
      is_second = !is_second;
    }
  }
  outputs.push_back({static_cast<int32_t>(pairs.size()), bits, -(-below >> bits << bits)});
}

void mix(Lines<uint8_t> to, Lines<const uint8_t> from, int64_t length, const PairedRecipe& recipe) {
  mix_pairs(to, from, length, recipe);
}

}  // namespace od::image
#endif
