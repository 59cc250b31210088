// What lies beyond an image's edge.
#pragma once

#include "opdock/kit/shared.hpp"

namespace od::image {

// In the order of the attribute's choices.
enum class Border : uint8_t { kReflect101, kReplicate, kZero };

inline Op& add_border_attr(Op& op) {
  return op.attr("border", "reflect101",
                 {.doc = "Beyond the edge: a mirror image without the edge pixel, the edge pixel, "
                         "or zeros.",
                  .choices = {"reflect101", "replicate", "zero"}});
}

// The index that stands for `at`, which is at most one step outside the extent; -1 means zero.
OD_SHARED int64_t neighbour(int64_t at, int64_t extent, Border border) {
  if (at >= 0 && at < extent) return at;
  if (border == Border::kZero) return -1;
  const int64_t inward = border == Border::kReflect101 && extent > 1 ? 1 : 0;
  return at < 0 ? inward : extent - 1 - inward;
}

// The same for any `at`: in a narrow image, the mirror images repeat.
OD_SHARED int64_t beyond(int64_t at, int64_t extent, Border border) {
  if (border != Border::kReflect101 || extent == 1) return neighbour(at, extent, border);
  while (at < 0 || at >= extent) at = at < 0 ? -at : 2 * (extent - 1) - at;
  return at;
}

}  // namespace od::image
