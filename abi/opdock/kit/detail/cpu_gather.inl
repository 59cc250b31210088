#include "opdock/kit/detail/cpu_gather.hpp"

namespace od::kit {
namespace {

using Words = uint[kStretch];

// The words that one load takes for a row of a pixel's taps.
constexpr int row_words(int side, int channels) {
  return static_cast<int>(std::bit_ceil(static_cast<uint>(side * channels + 3) / 4));
}

// Where the taps of each pixel start in the source, as far as those words can be read from there.
class Offsets {
 public:
  static constexpr int kNone = INT32_MIN;

  template <int kFilter, int kChannels>
  void find(const Stretch& stretch, const Source& source) {
    vectorised([&] {
      constexpr int kSide = std::max(2 * kFilter, 1), kBefore = kFilter == kBicubic ? 1 : 0;
      const bool fits =
          std::abs(source.row_step) * source.height + int64_t{4} * source.width < INT32_MAX;
      constexpr int kRead = (4 * row_words(kSide, kChannels) + kChannels - 1) / kChannels;
      const auto columns = static_cast<uint>(fits ? max(source.width - kRead + 1, 0) : 0);
      const auto rows = static_cast<uint>(std::max(source.height - kSide + 1, 0));
      const auto step = static_cast<uint>(source.row_step);
      int* const offsets = offsets_;
      int first = kStretch, last = 0, present = 0;
      OD_INDEPENDENT_LOOP
      for (int at = 0, count = stretch.count; at < count; ++at) {
        const uint x = static_cast<uint>(stretch.x[at]) - kBefore,
                   y = static_cast<uint>(stretch.y[at]) - kBefore;
        const int has = both(x < columns, y < rows) ? -1 : 0;
        offsets[at] = (static_cast<int>(y * step + x * kChannels) & has) | (kNone & ~has);
        first = std::min(first, at | (kStretch & ~has));
        last = std::max(last, at & has);
        present -= has;
      }
      first_ = std::min(first, stretch.count);
      end_ = first_ + (present == last + 1 - first ? present : 0);
    });
  }

  // The processor cannot foresee the reads of a turned row. The stretch to the right of this one
  // probably goes on in its direction, and is made once the band's other rows are. Unless it is
  // inlined, GCC takes this function to have no effect, and drops its calls.
  [[gnu::always_inline]] void fetch_next(Address data, int count) const {
    if (count < kStretch || end_ - first_ < 2) return;
    const int64_t across = int64_t{offsets_[end_ - 1]} - offsets_[first_];
    const Address next = data + across * count / (end_ - first_);
    for (int at = first_; at < end_; at += 4)
      __builtin_prefetch(reinterpret_cast<const void*>(next + offsets_[at]), 0, 2);
  }

  // Calls near(at, offset) for each pixel that has one, and other(at) for the rest, in order.
  template <class Near, class Other>
  [[gnu::always_inline]] void each(int count, const Near& near, const Other& other) const {
    int at = 0;
    for (const int first = std::min(first_, count); at < first; ++at) other(at);
#pragma GCC unroll 4
    for (const int end = std::min(end_, count); at < end; ++at) near(at, offsets_[at]);
    for (; at < count; ++at) offsets_[at] != kNone ? near(at, offsets_[at]) : other(at);
  }

 private:
  alignas(64) int offsets_[kStretch];
  int first_ = 0, end_ = 0;  // none before the first has an offset, and all from there to the end
};

// Each word's spare bytes are overwritten by the next, so the last pixels go by the byte.
template <int kChannels>
void store_pixels(std::byte* to, const Words& pixels, int count) {
  int at = 0;
#pragma GCC unroll 4
  for (; at < count - 3 / kChannels; ++at)
    std::memcpy(to + at * kChannels, &pixels[at], sizeof(uint));
  for (; at < count; ++at) std::memcpy(to + at * kChannels, &pixels[at], kChannels);
}

template <int kChannels>
void copy_pixels(std::byte* to, const Stretch& stretch, const Source& given, uint fill) {
  const Source source{given.data, given.row_step, given.width, given.height, kChannels, 1};
  Offsets offsets;
  offsets.find<kNearest, kChannels>(stretch, source);
  offsets.fetch_next(source.data, stretch.count);
  const auto pixel_for = [&](int at) {
    return stretch.x[at] == Stretch::kOutside ? fill
                                              : pixel_at(source, stretch.x[at], stretch.y[at]);
  };
  const auto put = [to](int at, uint pixel) {
    std::memcpy(to + at * kChannels, &pixel, sizeof pixel);
  };
  const int spared = std::max(stretch.count - 3 / kChannels, 0);
  offsets.each(
      spared, [put, data = source.data](int at, int offset) { put(at, load_word(data + offset)); },
      [&](int at) { put(at, pixel_for(at)); });
  for (int at = spared; at < stretch.count; ++at) {
    const uint pixel = pixel_for(at);
    std::memcpy(to + at * kChannels, &pixel, kChannels);
  }
}

// The taps of a stretch, with each row of a pixel's as it lies in the source.
template <int kFilter, int kChannels>
class TapRows {
 public:
  // Those of a pixel that lies outside are equal.
  TapRows(const Stretch& stretch, const Source& source) {
    Offsets offsets;
    offsets.find<kFilter, kChannels>(stretch, source);
    offsets.fetch_next(source.data, stretch.count);
    const auto near = [this, data = source.data, step = source.row_step](int at, int offset) {
      OD_UNROLLED(row, kSide)
      std::memcpy(&words_[row][kWords * at],
                  reinterpret_cast<const void*>(data + offset + row * step), 4 * kWords);
    };
    offsets.each(stretch.count, near, [&](int at) {
      OD_UNROLLED(row, kSide) std::memset(&words_[row][kWords * at], 0, 4 * kWords);
      if (stretch.x[at] != Stretch::kOutside) read_at_edge(at, stretch, source);
    });
  }

  // Bytes past the pixel's may be any.
  [[nodiscard, gnu::always_inline]] uint tap(int at, int row, int column) const {
    const int word = kWords * at + column * kChannels / 4, shift = column * kChannels % 4 * 8;
    const uint low = words_[row][word] >> shift;
    return shift + 8 * kChannels > 32 ? low | words_[row][word + 1] << (32 - shift) % 32 : low;
  }

 private:
  static constexpr int kSide = 2 * kFilter, kWords = row_words(kSide, kChannels);

  [[gnu::noinline]] void read_at_edge(int at, const Stretch& stretch, const Source& source) {
    for (int k = 0; k < kSide * kSide; ++k) {
      const Address from =
          address_of(source, clamp(stretch.x[at] + 1 - kFilter + k % kSide, 0, source.width - 1),
                     clamp(stretch.y[at] + 1 - kFilter + k / kSide, 0, source.height - 1));
      std::memcpy(
          reinterpret_cast<std::byte*>(&words_[k / kSide][kWords * at]) + k % kSide * kChannels,
          reinterpret_cast<const void*>(from), kChannels);
    }
  }

  // Rows that lie a power of two apart would share their places in the cache.
  alignas(64) uint words_[kSide][kWords * kStretch + 16];
};

template <int kFilter, int kChannels>
void interpolate_pixels(std::byte* to, const Stretch& stretch, const Source& given, uint fill) {
  constexpr int kSide = 2 * kFilter;
  const Source source{given.data, given.row_step, given.width, given.height, kChannels, 1};
  const int count = stretch.count;
  const TapRows<kFilter, kChannels> rows(stretch, source);
  alignas(64) Words pixels, doubts;
  uint any = 0;
  vectorised([&] {
    uint all = 0;
    const uint outside = fill;
    OD_INDEPENDENT_LOOP
    for (int at = 0, end = count; at < end; ++at) {
      Taps taps;
      OD_UNROLLED(k, kSide * kSide)
      taps.at[k / kSide * 4 + k % kSide] =
          premultiplied(rows.tap(at, k / kSide, k % kSide), kChannels);
      taps.across = stretch.across[at];
      taps.down = stretch.down[at];
      const Sums sums = sums_of(taps, kFilter, kChannels);
      pixels[at] =
          stretch.x[at] == Stretch::kOutside ? outside : pixel_of(sums, kFilter, kChannels);
      all |= doubts[at] =
          doubts_of(sums, kFilter) & differences(taps, kFilter, taps.across != 0, taps.down != 0);
    }
    any = all;
  });
  for (int at = 0; any != 0 && at < count; ++at) {
    if (doubts[at] != 0)
      pixels[at] =
          made_exact(pixels[at], doubts[at], source, {stretch.u[at], stretch.v[at]}, kFilter);
  }
  if constexpr (kChannels % 2 == 0) {
    vectorised([&] {
      for (int at = 0, end = count; at < end; ++at)
        pixels[at] = unpremultiplied(pixels[at], kChannels);
    });
  }
  store_pixels<kChannels>(to, pixels, count);
}

void fill_reals(std::byte* to, const Stretch& stretch, const Source& source, int filter,
                const uint* fill) {
  const size_t pixel = source.channels * sizeof(float);
  for (int at = 0; at < stretch.count; ++at, to += pixel) {
    if (stretch.x[at] == Stretch::kOutside) {
      std::memcpy(to, fill, pixel);
    } else if (filter == kNearest) {
      std::memcpy(to,
                  reinterpret_cast<const void*>(address_of(source, stretch.x[at], stretch.y[at])),
                  pixel);
    } else {
      for (int channel = 0; channel < source.channels; ++channel)
        reinterpret_cast<float*>(to)[channel] =
            real_channel(source, {stretch.u[at], stretch.v[at]}, filter, channel);
    }
  }
}

}  // namespace

void anchor(Stretch& stretch, const Source& given) {
  vectorised([&] {
    const double width = given.width, height = given.height;
    for (int at = 0, count = stretch.count; at < count; ++at) {
      const double u = stretch.u[at], v = stretch.v[at];
      const bool is_inside = both(both(u >= 0, u < width), both(v >= 0, v < height));
      const double across = is_inside ? u - 0.5 : Stretch::kOutside, down = is_inside ? v - 0.5 : 0;
      stretch.x[at] = static_cast<int>(floor(across));
      stretch.y[at] = static_cast<int>(floor(down));
      stretch.across[at] = static_cast<float>(across - floor(across));
      stretch.down[at] = static_cast<float>(down - floor(down));
    }
  });
}

void fill_stretch(std::byte* to, const Stretch& stretch, const Source& source, int filter,
                  const uint* fill) {
  if (source.item != 1) return fill_reals(to, stretch, source, filter, fill);
  // A band has more rows than the processor's own prefetching follows.
  const Address next = reinterpret_cast<Address>(to) + kStretch * source.channels;
  for (int at = 0; at < kStretch * source.channels; at += 64)
    __builtin_prefetch(reinterpret_cast<const void*>(next + at), 1, 2);
  with_constant<1, 2, 3, 4>(source.channels, [&](auto channels) {
    constexpr std::array kByFilter{copy_pixels<channels>, interpolate_pixels<kBilinear, channels>,
                                   interpolate_pixels<kBicubic, channels>};
    kByFilter.at(filter)(to, stretch, source, *fill);
  });
}

}  // namespace od::kit
