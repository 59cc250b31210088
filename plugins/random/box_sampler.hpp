// Tries boxes of a random area and shape in an image.
#pragma once

#include "random/draws.hpp"

namespace od::random {

using Range = std::span<const double>;
using Box = std::array<int32_t, 4>;

// Uses only operations that IEEE 754 rounds correctly, and so gives the same boxes everywhere.
class BoxSampler {
 public:
  // Throws unless attributes 'scale' and 'ratio' are ranges.
  BoxSampler(Range scale, Range ratio);

  // For four random words: the side that a ratio over 1 shortens, and the other.
  [[nodiscard]] std::array<double, 2> sides(const std::array<uint32_t, 4>& words, double height,
                                            double width) const;
  // That size, at a uniform place. It must fit.
  static Box placed(const std::array<uint32_t, 4>& words, double rows, double columns,
                    double height, double width);

  const double least_ratio, most_ratio;

 private:
  double least_area_, most_area_;
  std::array<double, 32> roots_{};
};

// The shape of a box for each image of that size. Throws unless int32 holds the size.
Shape boxes_for(View image, Dims size);

}  // namespace od::random
