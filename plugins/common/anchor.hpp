// Where an image lies in a larger one, and its centre crop in it.
#pragma once

#include <opdock/plugin.hpp>

namespace od {

// In the order of the attributes' choices.
enum class Anchor : uint8_t { kCenter, kTopLeft, kTopRight, kBottomLeft, kBottomRight };
enum class Rounding : uint8_t { kEven, kFloor };

inline Attr anchor_attr() {
  return {
      .doc =
          "Where a padded image lies. Around the center, an odd pixel goes to the bottom or right.",
      .choices = {"center", "top_left", "top_right", "bottom_left", "bottom_right"}};
}

inline Attr rounding_attr() {
  return {.doc =
              "Of half of what a centre crop cuts: to even as in torchvision, or down as in "
              "transformers.",
          .choices = {"even", "floor"}};
}

// How many of the pixels that are added along an axis come first. Axis 0 is down.
inline int64_t padded_before(int64_t added, Anchor anchor, int axis) {
  if (anchor == Anchor::kCenter) return added / 2;
  const bool is_last = anchor == Anchor::kBottomRight ||
                       anchor == (axis == 0 ? Anchor::kBottomLeft : Anchor::kTopRight);
  return is_last ? added : 0;
}

inline int64_t cut_before(int64_t cut, Rounding rounding) {
  return cut / 2 + (rounding == Rounding::kEven ? cut % 2 * (cut / 2 % 2) : 0);
}

}  // namespace od
