// Finds an image's orientation as Pillow does, and applies it. Damaged metadata counts as none.
#pragma once

#include <optional>
#include <string_view>

#include "codec/decode/formats.hpp"

namespace od::codec {

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Either may be empty. XMP counts only where EXIF has no orientation.
int find_orientation(std::string_view exif, std::string_view xmp);

constexpr bool swaps_axes(int orientation) { return orientation >= 5; }

// A part's upright size, and where its pixels lie in the stored image: the offset of the first,
// and the steps down and to the right, all in bytes.
struct UprightWalk {
  int64_t height, width;
  int64_t first, down, right;
};
UprightWalk upright_walk(const Box& part, int64_t image_width, int64_t pixel_bytes,
                         int orientation);

// Where a box of the upright image lies in the stored one.
Box as_stored(Box upright, const Header& header);

// From compact rows of `height` by `width` pixels, as stored, to compact rows that are upright.
void turn_upright(uint8_t* to, const uint8_t* from, int64_t height, int64_t width,
                  int64_t pixel_bytes, int orientation);

}  // namespace od::codec
