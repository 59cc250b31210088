// A part of an image, as an input named 'box' gives it.
#pragma once

#include <opdock/cpp/view.hpp>

namespace od {

struct Box {
  int64_t top, left, height, width;

  bool operator==(const Box&) const = default;
};

constexpr od_dtypes kBoxDtypes = OD_INT32 | OD_INT64;

// Of a compact tensor of those dtypes. No sum or product of two of its values overflows.
inline Box box_at(View boxes, int64_t index) {
  const auto value = [&](int64_t at) -> int64_t {
    if (boxes.item_size() == 4) return boxes.data<int32_t>()[4 * index + at];
    const int64_t wide = boxes.data<int64_t>()[4 * index + at];
    if (wide >= INT32_MIN && wide <= INT32_MAX) return wide;
    fail(OD_ERROR_VALUE, "input 'box' holds ", wide, "; expected numbers that int32 holds");
  };
  return {value(0), value(1), value(2), value(3)};
}

// Throws unless it lies inside `whole`. `image` is its index, where there are several.
inline Box box_in(const Box& whole, const Box& found, int64_t image = -1) {
  const bool is_empty = found.height <= 0 || found.width <= 0;
  if (is_empty || found.top < 0 || found.left < 0 || found.top + found.height > whole.height ||
      found.left + found.width > whole.width) {
    fail(OD_ERROR_VALUE, "input 'box'", image >= 0 ? text(" of image ", image) : "", " is (top ",
         found.top, ", left ", found.left, ", height ", found.height, ", width ", found.width,
         "); expected ", is_empty ? "at least one pixel" : "a box", " inside the image of ",
         whole.height, "x", whole.width);
  }
  return found;
}

}  // namespace od
