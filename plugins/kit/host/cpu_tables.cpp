// Looks bytes up with shuffles, which no compiler finds by itself.
#include "kit/host/cpu_tables.hpp"

#ifdef OD_FOR_AVX512
#include "common/intrinsics.hpp"
#endif

namespace od::kit {
namespace {

#ifdef OD_FOR_AVX512
// Takes 64 pixels at a time, and returns how many it took. Two permutations cover a table.
template <int kChannels>
[[OD_FOR_AVX512]] int64_t permute(uint8_t* to, const uint8_t* from, int64_t pixels,
                                  const Tables& tables) {
  constexpr uint64_t kFirsts = [] {
    uint64_t bits = 0;
    for (int at = 0; at < 64; at += kChannels) bits |= uint64_t{1} << at;
    return bits;
  }();
  const int64_t whole = pixels / 64 * 64;
  const auto own = [](int channel, int part) {
    return kFirsts << (channel + (64 * kChannels - 64) * part) % kChannels;
  };
  // The three vectors of RGB have three channels at any one place, so blends sort them by channel.
  constexpr int kSorted = kChannels == 3 ? 3 : 1;
  for (int64_t first = 0; first < whole * kChannels; first += 64 * kSorted) {
    __m512i given[kSorted], made[kSorted];
    OD_UNROLLED(part, kSorted)
    made[part] = given[part] = _mm512_loadu_si512(from + first + 64 * part);
    OD_UNROLLED(channel, kChannels) {
      __m512i levels = given[0];
      for (int part = 1; part < kSorted; ++part)
        levels = _mm512_mask_blend_epi8(own(channel, part), levels, given[part]);
      const uint8_t* table = tables[channel].data();
      const __m512i low = _mm512_permutex2var_epi8(_mm512_loadu_si512(table), levels,
                                                   _mm512_loadu_si512(table + 64));
      const __m512i high = _mm512_permutex2var_epi8(_mm512_loadu_si512(table + 128), levels,
                                                    _mm512_loadu_si512(table + 192));
      const __m512i found = _mm512_mask_blend_epi8(_mm512_movepi8_mask(levels), low, high);
      OD_UNROLLED(part, kSorted)
      made[part] = _mm512_mask_blend_epi8(own(channel, part), made[part], found);
    }
    OD_UNROLLED(part, kSorted) _mm512_storeu_si512(to + first + 64 * part, made[part]);
  }
  return whole;
}

// A table as sixteen rows of sixteen, each as it differs from the row before in its half. A shuffle
// gives zero for a negative index, so those of all rows up to a level's own add up to its entry.
class Rows {
 public:
  [[gnu::target("avx2")]] explicit Rows(const uint8_t* table) {
    const auto* rows = reinterpret_cast<const __m128i*>(table);
    for (int at = 0; at < 16; ++at) {
      const __m128i before = at % 8 == 0 ? _mm_setzero_si128() : _mm_loadu_si128(rows + at - 1);
      changes_[at] = _mm256_broadcastsi128_si256(_mm_loadu_si128(rows + at) ^ before);
    }
  }

  [[gnu::target("avx2"), gnu::always_inline]] __m256i operator()(__m256i levels) const {
    __m256i index = levels & _mm256_set1_epi8(127), low = _mm256_setzero_si256(), high = low;
    OD_UNROLLED(row, 8) {
      low ^= _mm256_shuffle_epi8(changes_[row], index);
      high ^= _mm256_shuffle_epi8(changes_[row + 8], index);
      index = _mm256_subs_epi8(index, _mm256_set1_epi8(16));
    }
    return _mm256_blendv_epi8(low, high, levels);
  }

 private:
  __m256i changes_[16];
};

[[gnu::target("avx2"), gnu::always_inline]] inline __m256i pick(__m256i a, __m256i b, __m256i c,
                                                                __m256i seconds, __m256i thirds) {
  return _mm256_blendv_epi8(_mm256_blendv_epi8(a, b, seconds), c, thirds);
}

// The same as `permute`, for 32 pixels at a time, of one or three channels.
template <int kChannels>
[[gnu::target("avx2")]] int64_t shuffle(uint8_t* to, const uint8_t* from, int64_t pixels,
                                        const Tables& tables) {
  const Rows red(tables[0].data()), green(tables[1 % kChannels].data()),
      blue(tables[2 % kChannels].data());
  std::array<int8_t, 34> every_third{};
  for (size_t at = 0; at < every_third.size(); at += 3) every_third[at] = -1;
  const __m256i ones = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&every_third[2]));
  const __m256i twos = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&every_third[1]));
  const auto* source = reinterpret_cast<const __m256i*>(from);
  auto* target = reinterpret_cast<__m256i*>(to);
  for (int64_t left = pixels / 32; left > 0; --left, source += kChannels, target += kChannels) {
    const __m256i a = _mm256_loadu_si256(source);
    if constexpr (kChannels == 1) {
      _mm256_storeu_si256(target, red(a));
    } else {
      const __m256i b = _mm256_loadu_si256(source + 1), c = _mm256_loadu_si256(source + 2);
      const __m256i reds = red(pick(a, b, c, ones, twos)),
                    greens = green(pick(c, a, b, ones, twos));
      const __m256i blues = blue(pick(b, c, a, ones, twos));
      _mm256_storeu_si256(target, pick(reds, greens, blues, ones, twos));
      _mm256_storeu_si256(target + 1, pick(blues, reds, greens, ones, twos));
      _mm256_storeu_si256(target + 2, pick(greens, blues, reds, ones, twos));
    }
  }
  return pixels / 32 * 32;
}
#endif

template <int kChannels>
void look_up_bytes(uint8_t* to, const uint8_t* from, int64_t pixels, const Tables& tables) {
  int64_t at = 0;
#ifdef OD_FOR_AVX512
  if (widest_vectors() == Vectors::kAvx512)
    at = kChannels * permute<kChannels>(to, from, pixels, tables);
  if constexpr (kChannels % 2 == 1) {
    if (widest_vectors() == Vectors::kAvx2)
      at = kChannels * shuffle<kChannels>(to, from, pixels, tables);
  }
#endif
  // A word of four entries saves three stores.
  for (; at + 12 <= pixels * kChannels; at += 12) {
    OD_UNROLLED(word, 3) {
      uint32_t entries = 0;
      OD_UNROLLED(k, 4)
      entries |= uint32_t{tables[(4 * word + k) % kChannels][from[at + 4 * word + k]]} << 8 * k;
      std::memcpy(to + at + 4 * word, &entries, 4);
    }
  }
  for (; at < pixels * kChannels; ++at) to[at] = tables[at % kChannels][from[at]];
}

}  // namespace

template <bool kKeepsAlpha>
void look_up_run(const Run& run) {
  const Tables& tables = *static_cast<const Tables*>(run.params);
  with_constant<1, 2, 3, 4>(run.channels, [&](auto channels) {
    if (!run.is_float) {
      return look_up_bytes<channels>(reinterpret_cast<uint8_t*>(run.to),
                                     reinterpret_cast<const uint8_t*>(run.from), run.pixels,
                                     tables);
    }
    auto* to = reinterpret_cast<float*>(run.to);
    const auto* from = reinterpret_cast<const float*>(run.from);
    for (int64_t left = run.pixels; left > 0; --left, to += channels, from += channels) {
      OD_UNROLLED(k, decltype(channels)::value) {
        const bool is_kept = kKeepsAlpha && k >= colours_in(channels);
        to[k] = is_kept ? from[k] : level_to_unit(tables[k][level_of(from[k])]);
      }
    }
  });
}

template void look_up_run<false>(const Run& run);
template void look_up_run<true>(const Run& run);

}  // namespace od::kit
