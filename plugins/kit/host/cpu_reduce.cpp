#include "kit/host/cpu_reduce.hpp"

#include <mutex>

#include "kit/host/cpu_histogram.hpp"

namespace od::kit {
namespace {

// Neighbours are often equal, and an increment would wait for the last: so they count apart.
template <class T, int kChannels>
void count_levels(const T* from, int64_t pixels, Counts& counts) {
  constexpr int kColours = kChannels < 3 ? 1 : 3, kApart = kColours == 1 ? 4 : 2;
  int64_t at = 0;
  if constexpr (std::is_same_v<T, Byte>)
    at = count_with_vectors(from, pixels, kChannels, std::span(counts.levels).first(kColours));
  if (pixels - at >= 1024) {
    // The padding keeps equal levels from looking like one address to the processor.
    std::array<std::array<uint32_t, 256 + 8>, kApart * kColours> apart{};
    for (; at + kApart <= pixels; at += kApart) {
      OD_UNROLLED(k, kApart * kColours)
      ++apart[k][level_of(from[(at + k / kColours) * kChannels + k % kColours])];
    }
    for (int k = 0; k < kApart * kColours; ++k) {
      for (int level = 0; level < 256; ++level)
        counts.levels[k % kColours][level] += apart[k][level];
    }
  }
  for (; at < pixels; ++at) {
    OD_UNROLLED(k, kColours)++ counts.levels[k][level_of(from[at * kChannels + k])];
  }
}

Byte rank_of(Byte x) { return x; }
using kit::rank_of;

template <class T>
void count_extremes(const T* from, int64_t pixels, int channels, Counts& counts) {
  using Rank = decltype(rank_of(T{}));
  constexpr int kLanes = 192 / sizeof(T);  // whole pixels, and whole vectors
  const int64_t count = pixels * channels, whole = count / kLanes * kLanes;
  const auto note = [&](int64_t element, uint32_t low, uint32_t high) {
    const int64_t channel = element % channels;
    if (channel >= colours_in(channels)) return;
    counts.lowest[channel] = std::min(counts.lowest[channel], low);
    counts.highest[channel] = std::max(counts.highest[channel], high);
  };
  if (whole > 0) {
    vectorised([&] {
      std::array<Rank, kLanes> low, high{};
      low.fill(std::numeric_limits<Rank>::max());
      for (const T *at = from, *end = from + whole; at != end; at += kLanes) {
        for (int k = 0; k < kLanes; ++k) {
          low[k] = min(low[k], rank_of(at[k]));
          high[k] = max(high[k], rank_of(at[k]));
        }
      }
      for (int k = 0; k < kLanes; ++k) note(k, low[k], high[k]);
    });
  }
  for (int64_t at = whole; at < count; ++at) note(at, rank_of(from[at]), rank_of(from[at]));
}

template <class T, int kChannels>
void count_gray(const T* from, int64_t pixels, Counts& counts) {
  using Colour = std::conditional_t<std::is_same_v<T, float>, RealRgb, Rgb>;
  constexpr int64_t kBlock = 2048;  // whose sum fits 32 bits
  vectorised([&] {
    for (int64_t first = 0; first < pixels; first += kBlock) {
      uint32_t sum = 0;
      const T* const block = from + first * kChannels;
      const auto count = static_cast<int>(std::min(pixels - first, kBlock));
      const int fours = std::is_same_v<T, Byte> && kChannels >= 3 ? count / 4 : 0;
      if constexpr (std::is_same_v<T, Byte> && kChannels >= 3) {
        for (int at = 0; at < fours; ++at) {
          const FourPixels<kChannels> four(block + 4 * kChannels * at);
          OD_UNROLLED(k, 4) sum += gray_of(four[k]);
        }
      }
      for (int at = 4 * fours; at < count; ++at) {
        const T* pixel = block + at * kChannels;
        if constexpr (kChannels < 3) {
          sum += gray_count(*pixel);
        } else {
          sum += gray_count(gray_of(Colour{pixel[0], pixel[1], pixel[2]}));
        }
      }
      counts.gray_sum += sum;
    }
  });
}

template <class T>
void count_run(const std::byte* bytes, int64_t pixels, int channels, Counts& counts) {
  const auto* from = reinterpret_cast<const T*>(bytes);
  if (counts.kind == OD_EXTREMES) return count_extremes(from, pixels, channels, counts);
  with_constant<1, 2, 3, 4>(channels, [&](auto known) {
    (counts.kind == OD_HISTOGRAM ? count_levels<T, known> : count_gray<T, known>)(from, pixels,
                                                                                  counts);
  });
}

void join(Counts& all, const Counts& some) {
  for (int k = 0; k < 3; ++k) {
    for (int level = 0; level < 256; ++level) all.levels[k][level] += some.levels[k][level];
    all.lowest[k] = std::min(all.lowest[k], some.lowest[k]);
    all.highest[k] = std::max(all.highest[k], some.highest[k]);
  }
  all.gray_sum += some.gray_sum;
}

}  // namespace

Summary Counts::summary_of(int channel) const {
  const auto number_of = [this](uint32_t rank) {
    return is_float ? with_rank(rank) : static_cast<float>(rank);
  };
  int top = 255;
  while (kind == OD_HISTOGRAM && levels[channel][top] == 0) --top;
  return {0, static_cast<uint>(pixels - levels[channel][top]), number_of(lowest[channel]),
          number_of(highest[channel]), gray_mean(gray_sum, pixels, is_float)};
}

Counts count_on_cpu(Call call, const Sample& image, int kind) {
  Images x = image.x, same = x;
  image::join_rows(x, image.item, same, image.item);
  const int64_t pixel = x.channels * image.item;
  Counts all{kind, image.item != 1, x.height * x.width};
  Walk<1> rows;
  rows.add({x.height, {x.row_step}});
  std::mutex mutex;
  call.parallel_for(all.pixels, grain_for(pixel), [&](int64_t begin, int64_t end) {
    Counts some{kind, all.is_float, 0};
    rows.each_run({x.width, {pixel}}, begin, end, [&](Walk<1>::Offsets at, int64_t pixels) {
      (some.is_float ? count_run<float> : count_run<Byte>)(x.data + at[0], pixels,
                                                           static_cast<int>(x.channels), some);
    });
    const std::scoped_lock lock(mutex);
    join(all, some);
  });
  return all;
}

}  // namespace od::kit
