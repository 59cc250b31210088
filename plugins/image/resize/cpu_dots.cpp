#include "image/resize/cpu_dots.hpp"

#ifdef __x86_64__
#include <algorithm>

#include "common/intrinsics.hpp"

#define OD_DOTS gnu::target("avx512f,avx512bw,avx512vbmi,avx512vnni,bmi2")

namespace od::image {
namespace {

using Vector = DotPasses::Vector;
using Limbs = DotPasses::Limbs;
constexpr int kQuad = DotPasses::kQuad, kBytes = sizeof(Vector);

// Appends the quads of the weights from line `first` on. No weight comes near 2, which is what
// three bytes hold.
void split_weights(DotPasses::Taps taps, int first, std::vector<Limbs>& quads) {
  const size_t start = quads.size();
  quads.resize(start + 1 + (taps.empty() ? 0 : (taps.back().line - first) / kQuad));
  for (const auto& [line, weight] : taps) {
    const auto tap = static_cast<unsigned>(line - first);
    const auto bytes = static_cast<uint32_t>(weight + 0x8080) ^ 0x8080;
    for (int limb = 0; limb < 3; ++limb)
      quads[start + tap / kQuad][limb] |= (bytes >> 8 * limb & 255) << 8 * (tap % kQuad);
  }
}

[[OD_DOTS]] inline __m512i load(const Vector& vector) { return _mm512_load_si512(&vector); }

[[OD_DOTS]] inline __mmask64 first_bytes(int64_t count) {
  return _bzhi_u64(~uint64_t{0}, std::clamp<int64_t>(count, 0, kBytes));
}

// The sums of 16 elements.
struct Sums {
  // As __m512i, GCC would copy each of them twice in each round.
  using Words = int32_t __attribute__((vector_size(kBytes)));

  [[OD_DOTS]] void add(__m512i taps, __m512i lows, __m512i middles, __m512i highs) {
    low = Words(_mm512_dpbusd_epi32(__m512i(low), taps, lows));
    middle = Words(_mm512_dpbusd_epi32(__m512i(middle), taps, middles));
    high = Words(_mm512_dpbusd_epi32(__m512i(high), taps, highs));
  }

  // Only the low 16 bits of `high` count, and a product of such halves adds them in one step.
  [[OD_DOTS]] [[nodiscard]] __m512i whole() const {
    const __m512i upper =
        _mm512_dpwssd_epi32(__m512i(middle), __m512i(high), _mm512_set1_epi32(256));
    return _mm512_srai_epi32(_mm512_add_epi32(__m512i(low), _mm512_slli_epi32(upper, 8)),
                             FixedPoint::kBits);
  }

  Words low = Words{} + FixedPoint::kStart, middle{}, high{};
};

// Saturates. Byte 16 * i + 4 * k + j of the result is element 4 * i + j of the k-th sums.
[[OD_DOTS]] inline __m512i pack(const Sums& a, const Sums& b, const Sums& c, const Sums& d) {
  return _mm512_packus_epi16(_mm512_packs_epi32(a.whole(), b.whole()),
                             _mm512_packs_epi32(c.whole(), d.whole()));
}

// One block of four lines. kWindows is 0 for any number of them.
template <int kWindows, bool kReachesEnd = false>
[[OD_DOTS, gnu::always_inline]] inline __m512i mix_block(
    const DotPasses::Block& block, const DotPasses::Window* windows, const Vector* weights,
    const std::array<const uint8_t*, kQuad>& lines, int64_t line_bytes, int64_t step) {
  const __m512i picks = load(block.picks);
  Sums a, b, c, d;
  int64_t at = 0;
  for (const Vector* end = weights + 3 * block.quads; weights < end; weights += 3, at += step) {
    __m512i taps[kQuad]{};  // NOLINT(modernize-avoid-c-arrays): a template drops the alignment
    for (int k = 0; k < (kWindows > 0 ? kWindows : block.windows); ++k) {
      const int64_t start = windows[k].start + at;
#pragma GCC unroll 4
      for (int line = 0; line < kQuad; ++line) {
        const __m512i window =
            !kReachesEnd ? _mm512_loadu_si512(lines[line] + start)
                         : _mm512_maskz_loadu_epi8(first_bytes(line_bytes - start),
                                                   lines[line] + std::min(start, line_bytes - 1));
        taps[line] = kWindows > 0 && k == 0 ? _mm512_permutexvar_epi8(picks, window)
                                            : _mm512_mask_permutexvar_epi8(
                                                  taps[line], windows[k].bytes, picks, window);
      }
    }
    const __m512i lows = load(weights[0]), middles = load(weights[1]), highs = load(weights[2]);
    a.add(taps[0], lows, middles, highs);
    b.add(taps[1], lows, middles, highs);
    c.add(taps[2], lows, middles, highs);
    d.add(taps[3], lows, middles, highs);
  }
  const __m512i by_element = _mm512_set4_epi32(0x0F0B0703, 0x0E0A0602, 0x0D090501, 0x0C080400);
  return _mm512_shuffle_epi8(pack(a, b, c, d), by_element);
}

[[OD_DOTS]] void mix_across(std::span<const DotPasses::Block> blocks,
                            const DotPasses::Window* windows, const Vector* weights,
                            const std::array<const uint8_t*, kQuad> lines, int64_t line_bytes,
                            int64_t step, Vector* to) {
  for (const auto& block : blocks) {
    __m512i mixed;
    switch (block.reaches_end ? 0 : block.windows) {
      case 0: mixed = mix_block<0, true>(block, windows, weights, lines, line_bytes, step); break;
      case 1: mixed = mix_block<1>(block, windows, weights, lines, line_bytes, step); break;
      case 2: mixed = mix_block<2>(block, windows, weights, lines, line_bytes, step); break;
      case 3: mixed = mix_block<3>(block, windows, weights, lines, line_bytes, step); break;
      default: mixed = mix_block<0>(block, windows, weights, lines, line_bytes, step);
    }
    _mm512_store_si512(to++, mixed);
    windows += block.windows;
    weights += 3 * block.quads;
  }
}

[[OD_DOTS]] void mix_down(std::span<const Limbs> quads, const Vector* from, int64_t pitch,
                          uint8_t* to, int64_t elements) {
  const __m512i in_order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  for (int64_t at = 0; at < elements; at += kBytes, from += kQuad) {
    Sums a, b, c, d;
    const Vector* taps = from;
    for (const Limbs& limbs : quads) {
      const __m512i lows = _mm512_set1_epi32(static_cast<int>(limbs[0]));
      const __m512i middles = _mm512_set1_epi32(static_cast<int>(limbs[1]));
      const __m512i highs = _mm512_set1_epi32(static_cast<int>(limbs[2]));
      a.add(load(taps[0]), lows, middles, highs);
      b.add(load(taps[1]), lows, middles, highs);
      c.add(load(taps[2]), lows, middles, highs);
      d.add(load(taps[3]), lows, middles, highs);
      taps += pitch;
    }
    _mm512_mask_storeu_epi8(to + at, first_bytes(elements - at),
                            _mm512_permutexvar_epi32(in_order, pack(a, b, c, d)));
  }
}

}  // namespace

DotPasses::DotPasses(int64_t channels, int64_t lines, int64_t columns)
    : channels_(channels),
      pitch_(divide_up(columns * channels, int64_t{kBytes}) * kQuad),
      between_(
          std::make_unique_for_overwrite<Vector[]>(divide_up(lines, int64_t{kQuad}) * pitch_)) {}

void DotPasses::set_columns(const Recipe<int32_t>& recipe, int64_t inputs, bool mirrors) {
  struct Column {
    int64_t start;  // of its first tap, in bytes
    size_t first_quad;
    int32_t quads;
  };
  std::vector<Column> columns;
  columns.reserve(recipe.ends.size());
  limbs_.clear();
  for (size_t at = 0; at < recipe.ends.size(); ++at) {
    const Taps taps = recipe.taps_of(at);
    const int first = taps.empty() ? 0 : taps.front().line;
    const size_t first_quad = limbs_.size();
    split_weights(taps, first, limbs_);
    columns.push_back(
        {first * channels_, first_quad, static_cast<int32_t>(limbs_.size() - first_quad)});
  }
  if (mirrors) std::ranges::reverse(columns);

  elements_ = std::ssize(columns) * channels_;
  line_bytes_ = inputs * channels_;
  blocks_.assign(divide_up(elements_, int64_t{kLanes}), {});
  windows_.clear();
  weights_.clear();
  const int64_t reach = (kQuad - 1) * channels_;
  const auto apart = static_cast<uint32_t>(channels_) * 0x03020100;
  const Column* column = columns.data();
  int64_t channel = 0, left = elements_;
  for (Block& block : blocks_) {
    const int lanes = static_cast<int>(std::min<int64_t>(kLanes, left));
    left -= lanes;
    const size_t first_weight = weights_.size();
    std::array<int64_t, kLanes> starts{};
    for (int lane = 0; lane < lanes; ++lane) {
      starts[lane] = column->start + channel;
      if (column->quads > block.quads) {
        block.quads = column->quads;
        weights_.resize(first_weight + 3 * size_t{1} * block.quads);
      }
      for (int quad = 0; quad < column->quads; ++quad) {
        for (int limb = 0; limb < 3; ++limb)
          weights_[first_weight + 3 * quad + limb].lanes[lane] =
              limbs_[column->first_quad + quad][limb];
      }
      if (++channel == channels_) channel = 0, ++column;
    }
    constexpr int64_t kPlaced = int64_t{1} << 62;
    for (int placed = 0; placed < lanes; ++block.windows) {
      Window window{*std::min_element(starts.begin(), starts.begin() + lanes), 0};
      for (int lane = 0; lane < lanes; ++lane) {
        const int64_t place = starts[lane] - window.start;
        if (place + reach >= kBytes) continue;
        block.picks.lanes[lane] = static_cast<uint32_t>(place) * 0x01010101 + apart;
        window.bytes |= uint64_t{15} << kQuad * lane;
        starts[lane] = kPlaced;
        ++placed;
      }
      block.reaches_end =
          window.start + (block.quads - 1) * kQuad * channels_ + kBytes > line_bytes_;
      windows_.push_back(window);
    }
  }
}

void DotPasses::across(std::span<const uint8_t* const> lines) {
  for (size_t first = 0; first < lines.size(); first += kQuad) {
    std::array<const uint8_t*, kQuad> quad{};
    for (size_t k = 0; k < kQuad; ++k) quad[k] = lines[std::min(first + k, lines.size() - 1)];
    mix_across(blocks_, windows_.data(), weights_.data(), quad, line_bytes_, kQuad * channels_,
               &between_[first / kQuad * pitch_]);
  }
}

void DotPasses::down(Taps taps, uint8_t* to) {
  const int first_quad = taps.empty() ? 0 : taps.front().line / kQuad;
  limbs_.clear();
  split_weights(taps, first_quad * kQuad, limbs_);
  mix_down(limbs_, &between_[first_quad * pitch_], pitch_, to, elements_);
}

}  // namespace od::image
#endif
