// The sums of a resize, and what becomes of its results.
#pragma once

#include "image/normalize/scaling.hpp"
#include "image/resize/axis.hpp"

namespace od::image {

struct Resizing {
  Sampling sampling;
  bool is_bytes;
  bool normalizes = false;
  Scaling scaling{};

  [[nodiscard]] int64_t item() const { return is_bytes ? 1 : sizeof(float); }

  // Whether it has weights of FixedPoint.
  [[nodiscard]] bool is_fixed_point() const {
    return is_bytes && sampling.antialias && sampling.filter != Filter::kNearest;
  }

  // Writes some channels of a resized pixel, from `first` on, `step` bytes apart.
  template <class T, size_t kCount>
  OD_SHARED void store(std::byte* pixel, int64_t step, const std::array<T, kCount>& elements,
                       int first = 0) const {
    const auto each = [](const auto& visit) {
      for (int at = 0; at < static_cast<int>(kCount); ++at) visit(at);
    };
    const auto write = [&](const auto& value) {
      each([&](int at) {
        *reinterpret_cast<decltype(value(at))*>(pixel + (first + at) * step) = value(at);
      });
    };
    if (!normalizes) return write([&](int at) { return elements[at]; });
    std::array<float, kCount> results;
    if (std::is_same_v<T, uint8_t> && scaling.has_quick_bytes) {
      each([&](int at) { results[at] = scaling.quickly(elements[at], first + at); });
    } else {
      each([&](int at) { results[at] = scaling(elements[at], first + at); });
    }
    if (scaling.type == Real::kFloat16) {
      write([&](int at) { return narrow<Float16>(results[at]); });
    } else if (scaling.type == Real::kBFloat16) {
      write([&](int at) { return narrow<BFloat16>(results[at]); });
    } else {
      write([&](int at) { return results[at]; });
    }
  }
};

OD_SHARED uint8_t saturate(int32_t value) {
  return static_cast<uint8_t>(std::clamp(value, 0, 255));
}

// Pillow's, for bytes: weights have 22 bits after the point, and each pass rounds to a byte.
struct FixedPoint {
  using Weight = int32_t;
  using Sum = int32_t;
  using Between = uint8_t;  // the two passes
  static constexpr int kBits = 22;
  static constexpr Sum kStart = 1 << (kBits - 1);

  OD_SHARED static Weight weight_of(double weight) {
    return static_cast<Weight>((weight < 0 ? -0.5 : 0.5) + weight * (1 << kBits));
  }
  OD_SHARED static uint8_t finish(Sum sum) { return saturate(sum >> kBits); }
};

// For floats, and for bytes without antialiasing, which are rounded once, at the end. Taps are
// added in order and those of weight zero are left out, so that one of weight one copies a value.
template <class Accumulator = float>
struct FloatingPoint {
  using Weight = float;
  using Sum = Accumulator;
  using Between = float;
  static constexpr Sum kStart = -0.0F;

  OD_SHARED static Weight weight_of(double weight) { return static_cast<Weight>(weight); }
  OD_SHARED static float finish(Sum sum) { return static_cast<float>(sum); }
};

}  // namespace od::image
