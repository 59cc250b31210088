// The 3x3 Sobel filter for one element. The vector kernels add in this same order.
#pragma once

#include <cmath>

#include "image/border.hpp"
#include "image/images.hpp"

namespace od::image {

// In the order of the attribute's choices.
enum class Gradient : uint8_t { kMagnitude, kDx, kDy };

template <class T>
using SobelSum = std::conditional_t<std::is_same_v<T, float>, float, int32_t>;

template <class T, Gradient kGradient>
using SobelResult =
    std::conditional_t<std::is_same_v<T, uint8_t> && kGradient != Gradient::kMagnitude, int16_t, T>;

// What one row adds: the difference for dx, and the smoothed value for dy.
template <class Sum>
struct SobelRow {
  Sum difference, smooth;
};

// `row` is null for a row of zeros. `left` and `right` are element indices, or negative for zero.
template <class T>
OD_SHARED SobelRow<SobelSum<T>> sobel_row(const T* row, int64_t left, int64_t centre,
                                          int64_t right) {
  using Sum = SobelSum<T>;
  if (row == nullptr) return {};
  const Sum before = left >= 0 ? row[left] : T{};
  const Sum middle = row[centre];
  const Sum after = right >= 0 ? row[right] : T{};
  return {after - before, (before + after) + (middle + middle)};
}

template <class T, Gradient kGradient, class Sum>
OD_SHARED SobelResult<T, kGradient> sobel_of(SobelRow<Sum> above, SobelRow<Sum> level,
                                             SobelRow<Sum> below) {
  using Result = SobelResult<T, kGradient>;
  const Sum dx = (above.difference + level.difference) + (level.difference + below.difference);
  const Sum dy = below.smooth - above.smooth;
  if constexpr (kGradient != Gradient::kMagnitude) {
    return static_cast<Result>(kGradient == Gradient::kDx ? dx : dy);
  } else if constexpr (std::is_same_v<T, float>) {
    return std::sqrt(dx * dx + dy * dy);
  } else {
    // The root of an integer is never halfway between two, so there are no ties to break.
    const float root = std::sqrt(static_cast<float>(dx * dx + dy * dy));
    return static_cast<Result>(std::rint(root < 255.0F ? root : 255.0F));
  }
}

// The elements to the left and right of element `at` of a row, in its channel.
struct Sides {
  int64_t left, right;
};

OD_SHARED Sides sides_of(const Images& x, int64_t at, Border border) {
  Sides sides{at - x.channels, at + x.channels};
  if (sides.left < 0) {
    const int64_t column = neighbour(-1, x.width, border);
    sides.left = column < 0 ? -1 : at + column * x.channels;
  }
  if (sides.right >= x.row_elements()) {
    const int64_t column = neighbour(x.width, x.width, border);
    sides.right = column < 0 ? -1 : at - (x.width - 1 - column) * x.channels;
  }
  return sides;
}

// Row `y`, which may be just outside the image. Null stands for zeros.
template <class T>
OD_SHARED const T* row_or_border(const Images& x, int64_t image, int64_t y, Border border) {
  y = neighbour(y, x.height, border);
  return y < 0 ? nullptr : x.row<const T>(image, y);
}

template <class T, Gradient kGradient>
OD_SHARED SobelResult<T, kGradient> sobel_at(const Images& x, int64_t image, int64_t y, int64_t at,
                                             Border border) {
  const Sides sides = sides_of(x, at, border);
  const auto row = [&](int64_t line) {
    return sobel_row(row_or_border<T>(x, image, line, border), sides.left, at, sides.right);
  };
  return sobel_of<T, kGradient>(row(y - 1), row(y), row(y + 1));
}

// Calls visit(T{}, std::integral_constant<Gradient, ...>).
template <class Visit>
void with_sobel_types(View x, Gradient gradient, const Visit& visit) {
  with_constant<0, 1, 2>(static_cast<int>(gradient), [&](auto index) {
    const std::integral_constant<Gradient, static_cast<Gradient>(decltype(index)::value)> constant;
    if (x.item_size() == sizeof(float)) {
      visit(float{}, constant);
    } else {
      visit(uint8_t{}, constant);
    }
  });
}

// The rows that the CPU kernel does together. More would load fewer twice, but with a pitch that is
// a power of two they would not all stay in the cache.
constexpr int64_t kBandRows = 6;

void sobel_cpu(Call call, Input x, Output y, Gradient gradient, Border border);
void sobel_cuda(Call call, Gradient gradient, Border border);
// Returns false, and does nothing, unless all rows are uint8 in whole, aligned runs of 16 bytes.
bool sobel_aligned_cuda(Call call, Gradient gradient, Border border);
void sobel_vulkan(Call call, Gradient gradient, Border border);

}  // namespace od::image
