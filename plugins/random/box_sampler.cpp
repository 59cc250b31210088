#include "random/box_sampler.hpp"

#include <cmath>

namespace od::random {

BoxSampler::BoxSampler(Range scale, Range ratio)
    : least_ratio(ratio[0]), most_ratio(ratio[1]), least_area_(scale[0]), most_area_(scale[1]) {
  // NaN fails every comparison.
  const bool is_scale =
      scale[0] >= 0 && scale[0] <= scale[1] && scale[1] > 0 && std::isfinite(scale[1]);
  const bool is_ratio = ratio[0] > 0 && ratio[0] <= ratio[1] && std::isfinite(ratio[1] / ratio[0]);
  if (!is_scale) {
    fail(OD_ERROR_VALUE, "attribute 'scale' is ", scale[0], ",", scale[1],
         "; expected finite numbers with 0 <= least <= most and 0 < most");
  }
  if (!is_ratio) {
    fail(OD_ERROR_VALUE, "attribute 'ratio' is ", ratio[0], ",", ratio[1],
         "; expected 0 < least <= most, with most / least finite");
  }
  double root = most_ratio / least_ratio;
  for (double& entry : roots_) entry = root = std::sqrt(root);
}

std::array<double, 2> BoxSampler::sides(const std::array<uint32_t, 4>& words, double height,
                                        double width) const {
  const double area =
      height * width * (least_area_ + (most_area_ - least_area_) * fraction(words[0]));
  // least * (most / least) ^ fraction(word): each bit of the word stands for one root.
  double ratio = least_ratio;
  for (uint32_t word = words[1]; const double root : roots_) {
    ratio *= (word >> 31) != 0 ? root : 1;
    word <<= 1;
  }
  return {std::nearbyint(std::sqrt(area / ratio)), std::nearbyint(std::sqrt(area * ratio))};
}

Box BoxSampler::placed(const std::array<uint32_t, 4>& words, double rows, double columns,
                       double height, double width) {
  const auto up_to = [](double most, uint32_t word) {
    return static_cast<int32_t>((static_cast<uint64_t>(most) + 1) * word >> 32);
  };
  return {up_to(height - rows, words[2]), up_to(width - columns, words[3]),
          static_cast<int32_t>(rows), static_cast<int32_t>(columns)};
}

Shape boxes_for(View image, Dims size) {
  Shape shape = one_for_each(image, dtype_of<int32_t>());
  if (std::ranges::max(size) > INT32_MAX) {
    fail(OD_ERROR_VALUE, "input 'image' has shape ", shape_text(image.shape()),
         "; expected sides of at most ", INT32_MAX, ", which an int32 box can hold");
  }
  shape.push_back(4);
  return shape;
}

}  // namespace od::random
