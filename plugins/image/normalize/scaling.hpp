// What normalize and resize_normalize share: their attributes, and the arithmetic of an element.
#pragma once

#include <cmath>
#include <optional>

#include "image/images.hpp"
#include "opdock/kit/half.hpp"

namespace od::image {

// In the order of the attributes' choices.
enum class Real : uint8_t { kFloat32, kFloat16, kBFloat16 };
enum class Order : uint8_t { kChw, kHwc };

struct Scaling {
  // Throws unless the numbers are finite in float32, and no deviation is zero.
  Scaling(std::span<const double> means, std::span<const double> deviations, DLDataType dtype,
          Order order, std::optional<double> given_scale);
  Scaling() = default;

  // Throws unless the lists go with the channels and the dtype of `x`. Returns the output's shape.
  [[nodiscard]] Shape shape_of(View x, int64_t height, int64_t width) const;

  // As NumPy does it in float32.
  OD_SHARED float operator()(float element, int channel) const {
    return (element * scale - mean[channel]) / deviation[channel];
  }

  // The same without a division, wherever `has_quick_bytes` says so: one step of Newton's method
  // mends the last bit of the product.
  OD_SHARED float quickly(float byte, int channel) const {
    const float difference = byte * scale - mean[channel];
    const float guess = difference * inverse[channel];
    return std::fma(std::fma(-guess, deviation[channel], difference), inverse[channel], guess);
  }

  float scale;
  float mean[kMostChannels], deviation[kMostChannels], inverse[kMostChannels];
  // For shaders, which cannot count on a fused multiply-add: wherever `has_byte_factors` says so,
  // a scaled byte less the mean, times this and rounded to `type`, is the result.
  float byte_factor[kMostChannels];
  int given_means, given_deviations;
  Real type;
  bool is_planar;
  bool lacks_scale;  // the numbers are those for a range of 0 to 1
  bool has_quick_bytes;
  bool has_byte_factors;
};

// The attributes 'mean' and 'std'; and 'dtype', 'layout', and version 2's 'scale' and 'bytes_only'.
Op& add_statistics_attrs(Op& op);
Op& add_format_attrs(Op& op);

void check_bytes_only(View x, const od_value& bytes_only);

// Calls visit(float{}), visit(Float16{}) or visit(BFloat16{}).
template <class Visit>
void with_real(Real type, const Visit& visit) {
  switch (type) {
    case Real::kFloat32: visit(float{}); break;
    case Real::kFloat16: visit(Float16{}); break;
    case Real::kBFloat16: visit(BFloat16{}); break;
  }
}

}  // namespace od::image
