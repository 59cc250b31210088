#include "opdock/kit/detail/cpu_gather.hpp"

namespace od::kit {
namespace {

using Words = uint[kStretch];

// Where the taps of each pixel start in the source, as far as whole words can be read from there.
class Offsets {
 public:
  static constexpr int kNone = INT32_MIN;

  template <int kFilter, int kChannels>
  void find(const Stretch& stretch, const Source& source) {
    vectorised([&] {
      constexpr int kSide = std::max(2 * kFilter, 1), kBefore = kFilter == kBicubic ? 1 : 0;
      const bool fits =
          std::abs(source.row_step) * source.height + int64_t{4} * source.width < INT32_MAX;
      const auto columns =
          static_cast<uint>(fits ? max(source.width - 3 / kChannels - kSide + 1, 0) : 0);
      const auto rows = static_cast<uint>(std::max(source.height - kSide + 1, 0));
      const auto step = static_cast<uint>(source.row_step);
      int* const offsets = offsets_;
      int missing = 0;
      OD_INDEPENDENT_LOOP
      for (int at = 0, count = stretch.count; at < count; ++at) {
        const uint x = static_cast<uint>(stretch.x[at]) - kBefore,
                   y = static_cast<uint>(stretch.y[at]) - kBefore;
        const int has = both(x < columns, y < rows) ? -1 : 0;
        offsets[at] = (static_cast<int>(y * step + x * kChannels) & has) | (kNone & ~has);
        missing |= ~has;
      }
      has_all_ = missing == 0;
    });
  }

  // The processor cannot foresee the reads of a turned row. The stretch to the right of this one
  // probably goes on in its direction, and is made once the band's other rows are.
  void fetch_next(Address data, int count) const {
    const int first = offsets_[0], last = offsets_[count - 1];
    if (first == kNone || last == kNone) return;
    const Address next = data + (int64_t{last} - first);
    for (int at = 0; at < count; at += 4)
      __builtin_prefetch(reinterpret_cast<const void*>(next + offsets_[at]), 0, 2);
  }

  // Calls near(at, offset) for each pixel that has one, and other(at) for the rest.
  template <class Near, class Other>
  [[gnu::always_inline]] void each(int count, const Near& near, const Other& other) const {
    if (has_all_) {
#pragma GCC unroll 4
      for (int at = 0; at < count; ++at) near(at, offsets_[at]);
      return;
    }
    for (int at = 0; at < count; ++at) offsets_[at] != kNone ? near(at, offsets_[at]) : other(at);
  }

 private:
  alignas(64) int offsets_[kStretch];
  bool has_all_ = false;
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
  const auto copy = [&](int at) {
    const uint pixel =
        stretch.x[at] == Stretch::kOutside ? fill : pixel_at(source, stretch.x[at], stretch.y[at]);
    std::memcpy(to + at * kChannels, &pixel, kChannels);
  };
  const int spared = std::max(stretch.count - 3 / kChannels, 0);
  offsets.each(
      spared,
      [to, data = source.data](int at, int offset) {
        const uint pixel = load_word(data + offset);
        std::memcpy(to + at * kChannels, &pixel, sizeof pixel);
      },
      copy);
  for (int at = spared; at < stretch.count; ++at) copy(at);
}

// Each tap of each pixel. Those of one that lies outside are equal.
template <int kFilter, int kChannels>
void read_taps(Words* taps, const Stretch& stretch, const Source& source) {
  constexpr int kSide = 2 * kFilter;
  Offsets offsets;
  offsets.find<kFilter, kChannels>(stretch, source);
  offsets.fetch_next(source.data, stretch.count);
  const auto near = [taps, data = source.data, step = source.row_step](int at, int offset) {
    OD_UNROLLED(k, kSide * kSide)
    taps[k][at] = load_word(data + offset + k / kSide * step + k % kSide * kChannels);
  };
  offsets.each(stretch.count, near, [&](int at) {
    if (stretch.x[at] == Stretch::kOutside) {
      OD_UNROLLED(k, kSide * kSide) taps[k][at] = 0;
      return;
    }
    for (int k = 0; k < kSide * kSide; ++k) {
      taps[k][at] =
          pixel_at(source, clamp(stretch.x[at] + 1 - kFilter + k % kSide, 0, source.width - 1),
                   clamp(stretch.y[at] + 1 - kFilter + k / kSide, 0, source.height - 1));
    }
  });
}

template <int kFilter, int kChannels>
void interpolate_pixels(std::byte* to, const Stretch& stretch, const Source& given, uint fill) {
  constexpr int kSide = 2 * kFilter;
  const Source source{given.data, given.row_step, given.width, given.height, kChannels, 1};
  const int count = stretch.count;
  alignas(64) Words words[kSide * kSide];
  alignas(64) Words pixels, doubts;
  read_taps<kFilter, kChannels>(words, stretch, source);
  uint any = 0;
  vectorised([&] {
    uint all = 0;
    const uint outside = fill;
    OD_INDEPENDENT_LOOP
    for (int at = 0, end = count; at < end; ++at) {
      Taps taps;
      OD_UNROLLED(k, kSide * kSide)
      taps.at[k / kSide * 4 + k % kSide] = premultiplied(words[k][at], kChannels);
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
