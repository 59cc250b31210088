// Which inputs along one axis make each output, and their weights. Every device runs this very
// arithmetic, in double and with no fused operation, and so all get the same weights. The shader
// resize_weights.comp repeats it.
#pragma once

#include <cmath>

#include "common/shared.hpp"

namespace od::image {

// In the order of the attribute's choices.
enum class Filter : uint8_t { kBilinear, kBicubic, kNearest };

// With `antialias` it is Pillow's, and without, OpenCV's. Nearest is always Pillow's.
struct Sampling {
  Filter filter;
  bool antialias;
};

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
        scale_(static_cast<double>(inputs) / static_cast<double>(outputs)) {
    const double stretch = antialias_ && scale_ > 1 ? scale_ : 1;
    support_ = filter_ == Filter::kBicubic ? 2 * stretch : stretch;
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

  [[nodiscard]] OD_SHARED Footprint footprint(int output) const {
    const double centre = (output + 0.5) * scale_;
    if (filter_ == Filter::kNearest) return {nearest(output, centre), 1, centre, 1};
    const int first = inside(centre - support_ + 0.5);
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
    if (antialias_) return value / of.total;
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
    if (input != inside(centre + doubt)) input = inside(accumulate(scale_, output));
    return input < inputs_ ? input : inputs_ - 1;
  }

  [[nodiscard]] OD_SHARED double filter(int input, double centre) const {
    const double x = std::fabs((input - centre + 0.5) * shrink_);
    if (filter_ == Filter::kBilinear) return x < 1 ? 1 - x : 0;
    const double a = antialias_ ? -0.5 : -0.75;
    if (x < 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
  }

  int inputs_, outputs_;
  Filter filter_;
  bool antialias_;
  double scale_, support_, shrink_;
};

}  // namespace od::image
