// A resize whose footprints along one axis have any length, in a fixed amount of memory. Either the
// height stays and the long axis is across, or it is down and the width does not shrink.
#pragma once

#include "image/resize/kernels.hpp"

namespace od::image {

OD_SHARED bool is_long_across(const Images& x, const Target& y) { return x.height == y.height; }

OD_SHARED Axis long_axis(const Images& x, const Target& y, Sampling sampling) {
  return is_long_across(x, y) ? Axis(x.width, y.width, sampling)
                              : Axis(x.height, y.height, sampling);
}

// The footprint that a whole column of the output shares, or a whole row.
template <class T>
class LongFootprint {
 public:
  // So many floats would lose too much in a sum of floats.
  using Math = std::conditional_t<std::is_same_v<T, float>, FloatingPoint<double>, FixedPoint>;
  using Weight = typename Math::Weight;
  using Sum = typename Math::Sum;
  using Sums = std::array<Sum, kMostChannels>;  // without Math::kStart

  // So many weights are kept, and any others are computed for each pixel anew.
  static constexpr int kKept = 8192;

  OD_SHARED LongFootprint(const Axis& axis, const Footprint& taken, Weight* kept)
      : axis_(axis), taken_(taken), kept_(kept) {}

  // With a `step`, that many callers share the work, each from its own `first`.
  OD_SHARED void keep_weights(int first, int step) const {
    for (int tap = first; tap < taken_.count && tap < kKept; tap += step) kept_[tap] = weigh(tap);
  }

  // These taps' part of the pixel in that row.
  OD_SHARED Sums sum_across(const Images& x, int64_t image, int64_t row, int first,
                            int step) const {
    const T* const from = x.row<const T>(image, row) + taken_.first * x.channels;
    Sums sums{};
    for (int tap = first; tap < taken_.count; tap += step) {
      add(sums, weight(tap), x.channels, [&](int k) { return from[tap * x.channels + k]; });
    }
    return sums;
  }

  // The pixel in that column.
  OD_SHARED Sums sum_down(const Images& x, int64_t image, const Axis& across, int column) const {
    const Footprint columns = across.footprint(column);
    std::array<Weight, kShortTaps> weights{};
    for (int tap = 0; tap < kShortTaps; ++tap) {
      if (tap < columns.count) weights[tap] = Math::weight_of(across.weight(columns, tap));
    }
    Sums sums{};
    for (int line = 0; line < taken_.count; ++line) {
      const T* const from = x.row<const T>(image, taken_.first + line) + columns.first * x.channels;
      Sums row{};
      for (int tap = 0; tap < kShortTaps; ++tap) {
        add(row, weights[tap], x.channels, [&](int k) { return from[tap * x.channels + k]; });
      }
      add(sums, weight(line), x.channels, [&](int k) { return finish(row[k]); });
    }
    return sums;
  }

  OD_SHARED static void store(const Sums& sums, const Resizing& resizing, std::byte* pixel,
                              const Target& y) {
    for (int k = 0; k < kMostChannels; ++k) {
      if (k < y.channels) resizing.store(pixel, y.channel_step, std::array{finish(sums[k])}, k);
    }
  }

 private:
  // The most that an axis has which does not shrink.
  static constexpr int kShortTaps = 7;

  OD_SHARED static T finish(Sum sum) { return Math::finish(Math::kStart + sum); }

  [[nodiscard]] OD_SHARED Weight weigh(int tap) const {
    return Math::weight_of(axis_.weight(taken_, tap));
  }
  [[nodiscard]] OD_SHARED Weight weight(int tap) const {
    return tap < kKept ? kept_[tap] : weigh(tap);
  }

  // An element whose weight is zero is not read.
  template <class Element>
  OD_SHARED static void add(Sums& sums, Sum weight, int64_t channels, const Element& element) {
    if (weight == 0) return;
    for (int k = 0; k < kMostChannels; ++k) {
      if (k < channels) sums[k] += weight * element(k);
    }
  }

  Axis axis_;
  Footprint taken_;
  Weight* kept_;
};

}  // namespace od::image
