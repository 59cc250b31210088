// Writes an image's rows in the form that was asked for, from those that a file stores.
#pragma once

#include <array>

#include "codec/decode/formats.hpp"

namespace od::codec {

// RGBA. Entries that a file leaves out are black.
struct Palette : std::array<std::array<uint8_t, 4>, 256> {
  Palette() : array() { fill({0, 0, 0, 255}); }

  // Whether the first entries are the grays 0, 1 and so on, which Pillow takes for no palette.
  [[nodiscard]] bool is_ramp(int count) const;
};

// As Pillow does it.
inline uint8_t colour_of_ink(int ink, int black) {
  const int taken = ink * (255 - black) + 128;
  return static_cast<uint8_t>(255 - black - ((taken + (taken >> 8)) >> 8));
}

// From pixels as they are stored, with alpha, to RGB: Pillow's alpha_composite.
void lay_over_white(const Header& header, const uint8_t* from, int64_t pixels, uint8_t* to);

class RowWriter {
 public:
  RowWriter(const Header& header, Pixels pixels, uint8_t* to, const Palette& palette = {})
      : header_(header), pixels_(pixels), to_(to), palette_(palette) {}

  // `stored` is as the header says; or with a palette, a byte for each index.
  void write(int64_t row, const uint8_t* stored) const;

 private:
  Header header_;
  Pixels pixels_;
  uint8_t* to_;
  Palette palette_;
};

// From numbers of 1, 2, 4 or 8 bits, the first in the high ones.
inline uint8_t packed_at(const uint8_t* row, int64_t index, int bits) {
  return row[index * bits / 8] >> (8 - bits - index * bits % 8) & ((1 << bits) - 1);
}

}  // namespace od::codec
