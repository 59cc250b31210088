// Counts bytes without an increment for each. They are sorted into four queues by their top two
// bits. Each then becomes a 64-bit word with one bit set, and the words are added column by column.
#include "kit/host/cpu_histogram.hpp"

#ifdef __x86_64__
#include <algorithm>

#include "common/intrinsics.hpp"
#include "opdock/kit/detail/vectors.hpp"

#define OD_COUNTING gnu::target("avx512f,avx512bw,avx512vbmi,avx512vbmi2,avx512bitalg,gfni,popcnt")

namespace od::kit {
namespace {

constexpr int kBytes = 64, kStep = 2 * kBytes;
// A step adds up to 8 to a counter of one byte.
constexpr int64_t kPiece = 31 * kStep;

struct alignas(kBytes) Queue {
  std::array<uint8_t, kPiece + kStep> bytes;
};

// For each of the 64 bits, how many of the 8 words have it.
[[OD_COUNTING]] inline __m512i count_columns(__m512i words) {
  const __m512i across = _mm512_add_epi8(
      _mm512_set1_epi64(0x3830282018100800),
      _mm512_mullox_epi64(_mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7), _mm512_set1_epi8(1)));
  const __m512i each_bit = _mm512_set1_epi64(static_cast<int64_t>(0x8040201008040201));
  return _mm512_popcnt_epi8(
      _mm512_gf2p8affine_epi64_epi8(each_bit, _mm512_permutexvar_epi8(across, words), 0));
}

// Adds 2^kDigit words to the binary digits below that one, and returns the carry. The words are
// those of bytes kFirst and on of each lane of `from`, and of the vector after it.
template <int kDigit, int kFirst = 0>
[[OD_COUNTING, gnu::always_inline]] inline __m512i add_words(__m512i* digits, const uint8_t* from) {
  if constexpr (kDigit == 0) {
    const __m512i levels = _mm512_load_si512(from + kFirst / 8 * kBytes);
    return _mm512_rolv_epi64(_mm512_set1_epi64(1), _mm512_srli_epi64(levels, kFirst % 8 * 8));
  } else {
    const __m512i a = add_words<kDigit - 1, kFirst>(digits, from);
    const __m512i b = add_words<kDigit - 1, kFirst + (1 << (kDigit - 1))>(digits, from);
    const __m512i carry = _mm512_ternarylogic_epi64(a, b, digits[kDigit - 1], 0xE8);
    digits[kDigit - 1] = _mm512_ternarylogic_epi64(digits[kDigit - 1], a, b, 0x96);
    return carry;
  }
}

[[OD_COUNTING]] void count_queue(const uint8_t* at, uint8_t* end, uint32_t* counts) {
  if (at == end) return;
  std::fill_n(end, kStep, 0);
  __m512i digits[4]{};  // NOLINT(modernize-avoid-c-arrays): a template drops the alignment
  __m512i sixteens{}, rest{};
  for (; at < end; at += kStep)
    sixteens = _mm512_add_epi8(sixteens, count_columns(add_words<4>(digits, at)));
  for (int digit = 3; digit >= 0; --digit)
    rest = _mm512_add_epi8(_mm512_add_epi8(rest, rest), count_columns(digits[digit]));
  std::array<uint8_t, kBytes> high, low;
  _mm512_storeu_si512(high.data(), sixteens);
  _mm512_storeu_si512(low.data(), rest);
  for (int level = 0; level < kBytes; ++level) counts[level] += 16 * high[level] + low[level];
  counts[0] -= at - end;
}

// Where one channel of 64 pixels lies in their vectors.
struct Channel {
  Channel() = default;
  Channel(int channel, int channels) {
    for (int pixel = 0; pixel < kBytes; ++pixel) {
      places[pixel] = pixel * channels + channel;
      in_vector[places[pixel] / kBytes] |= uint64_t{1} << pixel;
    }
  }

  std::array<uint8_t, kBytes> places{};
  std::array<uint64_t, 4> in_vector{};
};

[[OD_COUNTING]] void count_piece(const uint8_t* from, int64_t pixels, int channels,
                                 const Channel& channel, Histogram& histogram) {
  std::array<Queue, 4> queues;
  std::array<uint8_t*, 4> ends{};
  for (int top = 0; top < 4; ++top) ends[top] = queues[top].bytes.data();
  const __m512i places = _mm512_loadu_si512(channel.places.data());
  const int64_t ahead = kPiece * channels + kBytes * channel.places[0];
  for (; pixels > 0; pixels -= kBytes) {
    // Between them, the channels fetch the next piece.
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(from) + ahead));
    __m512i levels{};
    for (int part = 0; part < channels; ++part, from += kBytes) {
      levels = _mm512_mask_permutexvar_epi8(levels, channel.in_vector[part], places,
                                            _mm512_loadu_si512(from));
    }
    const __m512i tops = _mm512_and_si512(levels, _mm512_set1_epi8(-kBytes));
#pragma GCC unroll 4
    for (int top = 0; top < 4; ++top) {
      const __mmask64 own =
          _mm512_cmpeq_epi8_mask(tops, _mm512_set1_epi8(static_cast<char>(top * kBytes)));
      _mm512_storeu_si512(ends[top], _mm512_mask_compress_epi8(levels, own, levels));
      ends[top] += std::popcount<uint64_t>(own);
    }
  }
  for (int top = 0; top < 4; ++top)
    count_queue(queues[top].bytes.data(), ends[top], &histogram[top * kBytes]);
}

}  // namespace

int64_t count_with_vectors(const uint8_t* from, int64_t pixels, int channels,
                           std::span<Histogram> histograms) {
  if (pixels < 512 || widest_vectors() != Vectors::kAvx512 ||
      !__builtin_cpu_supports("avx512vbmi2") || !__builtin_cpu_supports("avx512bitalg") ||
      !__builtin_cpu_supports("gfni"))
    return 0;
  std::array<Channel, 4> layouts;
  for (int k = 0; k < std::ssize(histograms); ++k) layouts[k] = {k, channels};
  const int64_t whole = pixels / kBytes * kBytes;
  for (int64_t at = 0; at < whole; at += kPiece) {
    for (size_t k = 0; k < histograms.size(); ++k)
      count_piece(from + at * channels, std::min(kPiece, whole - at), channels, layouts[k],
                  histograms[k]);
  }
  return whole;
}

}  // namespace od::kit
#else
int64_t od::kit::count_with_vectors(const uint8_t* /*from*/, int64_t /*pixels*/, int /*channels*/,
                                    std::span<Histogram> /*histograms*/) {
  return 0;
}
#endif
