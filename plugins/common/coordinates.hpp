// Boxes and points in pixels, where pixel (0, 0) covers 0 to 1; and the matrices that move them.
#pragma once

#include <array>
#include <cmath>
#include <opdock/kit/detail/image_rank.hpp>
#include <opdock/plugin.hpp>

namespace od {

constexpr od_dtypes kCoordinateDtypes = OD_FLOAT32 | OD_FLOAT64 | OD_INT32 | OD_INT64;
constexpr Arg kBoxesArg{
    .doc = "Nx4: left, top, right and bottom.", .dtypes = kCoordinateDtypes, .flags = OD_ARG_HOST};

// Rows of `kWidth` finite numbers. An empty tensor of one axis has none.
template <size_t kWidth>
class Rows {
 public:
  using Row = std::array<double, kWidth>;

  // Boxes are a list; points may have more axes.
  Rows(View tensor, const char* name) : tensor_(tensor), name_(name) {
    const bool is_empty_list = tensor.rank() == 1 && tensor.size() == 0;
    if (is_empty_list ||
        ((kWidth == 4 ? tensor.rank() == 2 : tensor.rank() > 0) && tensor.shape(-1) == kWidth))
      return;
    fail(OD_ERROR_VALUE, "input '", name, "' has shape ", shape_text(tensor.shape()),
         "; expected Nx", kWidth);
  }

  [[nodiscard]] int64_t size() const { return tensor_.size() / kWidth; }

  // Of a result with as many rows.
  [[nodiscard]] Shape shape() const {
    return tensor_.rank() == 1 && size() == 0 ? Shape(dtype_of<float>(), {0, kWidth})
                                              : Shape(dtype_of<float>(), tensor_.shape());
  }

  Row operator[](int64_t index) const {
    Row row{};
    for (size_t at = 0; at < kWidth; ++at) {
      row[at] = number_at(index * kWidth + at);
      if (std::isfinite(static_cast<float>(row[at]))) continue;
      fail(OD_ERROR_VALUE, "input '", name_, "' holds ", row[at], " in row ", index,
           "; expected finite numbers");
    }
    return row;
  }

  static void store(View to, int64_t index, const Row& row) {
    for (size_t at = 0; at < kWidth; ++at)
      to.data<float>()[index * kWidth + at] = static_cast<float>(row[at]);
  }

 private:
  [[nodiscard]] double number_at(int64_t at) const {
    switch (bit_of(tensor_.dtype())) {
      case OD_FLOAT32: return tensor_.data<float>()[at];
      case OD_FLOAT64: return tensor_.data<double>()[at];
      case OD_INT32: return tensor_.data<int32_t>()[at];
      default: return static_cast<double>(tensor_.data<int64_t>()[at]);
    }
  }

  View tensor_;
  const char* name_;
};

using Point = Rows<2>::Row;
using Corners = Rows<4>::Row;

// The width and the height of HW, HWC or NHWC.
inline Point extent_of(View image, const char* name) {
  check_image_rank(image, name);
  const int axis = image.rank() == 4 ? 1 : 0;
  const bool is_real = image.dtype().code == kDLFloat || image.dtype().code == kDLBfloat;
  if (is_real && image.rank() > 2 && image.shape(axis) <= 4 && image.shape(-1) > 4)
    fail(OD_ERROR_VALUE, "input '", name, "' has shape ", shape_text(image.shape()),
         ", which looks like CHW; expected HWC. Give the image before it is normalized, or "
         "transpose it");
  return {static_cast<double>(image.shape(axis + 1)), static_cast<double>(image.shape(axis))};
}

// Of a warp's 6 or 8 coefficients.
class Projection {
 public:
  Projection(std::span<const double> given, bool is_inverse) {
    if (given.size() == 7) fail(OD_ERROR_VALUE, "attribute 'matrix' has 7 items; expected 6 or 8");
    std::ranges::copy(given, m_.begin());
    if (!is_inverse) return;
    const auto [a, b, c, d, e, f, g, h, k] = m_;
    m_ = {e * k - f * h, c * h - b * k, b * f - c * e, f * g - d * k, a * k - c * g,
          c * d - a * f, d * h - e * g, b * g - a * h, a * e - b * d};
    if (a * m_[0] + b * m_[3] + c * m_[6] == 0)
      fail(OD_ERROR_VALUE, "attribute 'matrix' has no inverse");
  }

  Point operator()(double x, double y) const {
    const double depth = m_[6] * x + m_[7] * y + m_[8];
    const Point moved{(m_[0] * x + m_[1] * y + m_[2]) / depth,
                      (m_[3] * x + m_[4] * y + m_[5]) / depth};
    if (std::isfinite(static_cast<float>(moved[0])) && std::isfinite(static_cast<float>(moved[1])))
      return moved;
    fail(OD_ERROR_VALUE, "attribute 'matrix' takes (", x, ", ", y, ") to infinity");
  }

 private:
  std::array<double, 9> m_{0, 0, 0, 0, 0, 0, 0, 0, 1};
};

inline Op& add_projection_attrs(Op& op) {
  return op
      .attr("inverse", false,
            {.doc = "With true they follow image.warp, whose matrix leads from its output to its "
                    "input."})
      .required<std::span<const double>>(
          "matrix",
          {.doc = "6 or 8 coefficients, as for image.warp.", .count = {6, 8}, .variable = true});
}

}  // namespace od
