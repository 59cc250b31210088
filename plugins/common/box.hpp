// A part of an image, as an input named 'box' gives it.
#pragma once

#include <opdock/cpp/error.hpp>

namespace od {

struct Box {
  int64_t top, left, height, width;

  bool operator==(const Box&) const = default;
};

// Throws unless the four values lie inside `whole`. `image` is its index, where there are several.
inline Box box_in(const Box& whole, const int32_t* values, int64_t image = -1) {
  const Box found{values[0], values[1], values[2], values[3]};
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
