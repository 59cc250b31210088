// Which inputs along one axis make each output, and their weights. Every device runs this very
// arithmetic, in double and with no fused operation, and so all get the same weights. The shader
// resize_weights.comp repeats it.
#pragma once

#include <cmath>
#include <numbers>

#include "opdock/kit/shared.hpp"

namespace od::image {

// In the order of the attribute's choices.
enum class Filter : uint8_t { kBilinear, kBicubic, kNearest, kLanczos, kBox, kHamming, kFloor };

// With `antialias` it is Pillow's, and without, OpenCV's. Nearest is Pillow's, or with `floors`
// PyTorch's.
struct Sampling {
  Filter filter;  // not kFloor
  bool antialias;
  bool floors = false;
};

// Pillow does so with a very narrow image, which rounds differently.
inline bool shrinks_down_first(int64_t height, int64_t width, int64_t new_height) {
  return height > 100 * width && new_height < height;
}

// sin(pi * x), by a series that all devices sum alike.
OD_SHARED double sine_of_half_turns(double x) {
  const double whole = std::floor(x + 0.5), angle = (x - whole) * std::numbers::pi;
  double sum = 1;
  for (int term = 24; term > 0; term -= 2) sum = 1 - angle * angle * sum / (term * (term + 1));
  return (static_cast<int>(whole) % 2 == 0 ? angle : -angle) * sum;
}

// Out of line, so that the usual filters' kernels stay short.
#ifdef __CUDACC__
__host__ __device__ __noinline__
#endif
    inline double rare_filter(Filter filter, double x) {
  if (filter == Filter::kBox) return x > -0.5 && x <= 0.5 ? 1 : 0;
  x = std::fabs(x);
  if (x == 0 || x >= (filter == Filter::kLanczos ? 3 : 1)) return x == 0 ? 1 : 0;
  const double sinc = sine_of_half_turns(x) / (x * std::numbers::pi);
  if (filter == Filter::kHamming) return sinc * (0.54F + 0.46F * sine_of_half_turns(0.5 - x));
  return sinc * (sine_of_half_turns(x / 3) / (x / 3 * std::numbers::pi));
}

// The inputs of one output. From one output to the next, neither end moves back.
struct Footprint {
  int first, count;
  double centre;
  double total;  // what the filter's values are divided by
};

// What `count` additions of `step` to half of it leave in a double. Between two powers of two,
// each addition but the first adds the same amount, so this leaps from one power to the next.
OD_SHARED double accumulate(double step, int count) {
  double value = step * 0.5;
  while (count > 0) {
    value += step;
    --count;
    const double limit = std::ldexp(2.0, std::ilogb(value));
    const double next = value + step;
    const double gain = (next + step) - next;
    const double leap = std::floor((limit - next) / gain) - 1;
    if (count == 0 || leap < 1) continue;
    const int steps = static_cast<int>(std::fmin(leap, count - 1.0));
    value = next + steps * gain;
    count -= steps + 1;
  }
  return value;
}

class Axis {
 public:
  // Both extents are from 1 to 2^30.
  OD_SHARED Axis(int64_t inputs, int64_t outputs, Sampling sampling)
      : inputs_(static_cast<int>(inputs)),
        outputs_(static_cast<int>(outputs)),
        filter_(inputs == outputs ? Filter::kNearest : sampling.filter),
        antialias_(sampling.antialias),
        floors_(sampling.floors && inputs != outputs),
        scale_(static_cast<double>(inputs) / static_cast<double>(outputs)) {
    const double stretch = antialias_ && scale_ > 1 ? scale_ : 1;
    support_ = filter_ == Filter::kBicubic ? 2 * stretch : stretch;
    if (filter_ > Filter::kNearest && filter_ != Filter::kHamming)
      support_ *= filter_ == Filter::kLanczos ? 3 : 0.5;
    shrink_ = 1 / stretch;
  }

  [[nodiscard]] OD_SHARED int inputs() const { return inputs_; }
  [[nodiscard]] OD_SHARED int outputs() const { return outputs_; }
  [[nodiscard]] OD_SHARED double scale() const { return scale_; }
  // For a device that cannot run this class, and repeats its arithmetic.
  [[nodiscard]] Filter kind() const { return filter_; }
  [[nodiscard]] double support() const { return support_; }
  [[nodiscard]] double shrink() const { return shrink_; }

  // No footprint has more inputs.
  [[nodiscard]] OD_SHARED int most_taps() const {
    return filter_ == Filter::kNearest ? 1 : inside(2 * support_ + 2);
  }

  [[nodiscard]] OD_SHARED int first_input(int output) const {
    const double centre = (output + 0.5) * scale_;
    return filter_ == Filter::kNearest ? nearest(output, centre) : inside(centre - support_ + 0.5);
  }

  [[nodiscard]] OD_SHARED Footprint footprint(int output) const {
    const double centre = (output + 0.5) * scale_;
    const int first = first_input(output);
    if (filter_ == Filter::kNearest) return {first, 1, centre, 1};
    Footprint found{first, inside(centre + support_ + 0.5) - first, centre, 1};
    if (antialias_) {
      found.total = 0;
      for (int tap = 0; tap < found.count; ++tap) found.total += filter(first + tap, centre);
    }
    return found;
  }

  [[nodiscard]] OD_SHARED double weight(const Footprint& of, int tap) const {
    if (filter_ == Filter::kNearest) return 1;
    const int input = of.first + tap;
    double value = filter(input, of.centre);
    if (antialias_) return of.total != 0 ? value / of.total : value;
    // OpenCV repeats the pixels at the ends.
    if (input == 0) value += filter(-1, of.centre) + filter(-2, of.centre);
    if (input == inputs_ - 1) value += filter(input + 1, of.centre) + filter(input + 2, of.centre);
    return value;
  }

 private:
  [[nodiscard]] OD_SHARED int inside(double position) const {
    return position <= 0 ? 0 : static_cast<int>(position < inputs_ ? position : inputs_);
  }

  // Pillow adds up the steps. Only near a whole number can the rounding errors of that matter.
  [[nodiscard]] OD_SHARED int nearest(int output, double centre) const {
    const double doubt = (output + 2.0) * centre * 0x1p-52;
    int input = inside(centre - doubt);
    if (floors_) {
      input = inside(static_cast<float>(output) *
                     (static_cast<float>(inputs_) / static_cast<float>(outputs_)));
    } else if (input != inside(centre + doubt)) {
      input = inside(accumulate(scale_, output));
    }
    return input < inputs_ ? input : inputs_ - 1;
  }

  [[nodiscard]] OD_SHARED double filter(int input, double centre) const {
    if (filter_ > Filter::kNearest) return rare_filter(filter_, (input - centre + 0.5) * shrink_);
    const double x = std::fabs((input - centre + 0.5) * shrink_);
    if (filter_ == Filter::kBilinear) return x < 1 ? 1 - x : 0;
    const double a = antialias_ ? -0.5 : -0.75;
    if (x < 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
  }

  int inputs_, outputs_;
  Filter filter_;
  bool antialias_, floors_;
  double scale_, support_, shrink_;
};

}  // namespace od::image
