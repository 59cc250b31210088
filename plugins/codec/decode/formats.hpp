// What decoding needs of each file format. Damaged data throws OD_ERROR_DATA.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "common/box.hpp"

namespace od::codec {

using Bytes = std::span<const uint8_t>;

// An image as it is stored, but with palettes, transparency and low depths expanded, and CMYK
// turned to RGB.
struct Header {
  int64_t height = 0, width = 0;
  int channels = 0;
  int sample_bytes = 1;
  bool has_colour = false;
  int orientation = 1;  // EXIF's, 1 to 8

  [[nodiscard]] Box whole() const { return {0, 0, height, width}; }
  bool operator==(const Header&) const = default;
};

enum class Pixels : uint8_t {
  kAsStored,  // what the header says
  kRgb8,
  kGray8  // only for an image without colour
};

struct Format {
  const char* name;  // "a PNG"
  Header (*read_header)(Bytes file, bool wants_orientation);
  // Writes compact rows.
  void (*decode)(Bytes file, Pixels pixels, uint8_t* to);
  // Optional: the same for a part, with less work. False, and does nothing, where it cannot.
  bool (*decode_part)(Bytes file, Pixels pixels, const Box& part, uint8_t* to) = nullptr;
  // Optional: the header of an ordinary file, quickly. The file may still prove bad.
  std::optional<Header> (*peek)(Bytes file, bool wants_orientation) = nullptr;
};

extern const Format kJpeg;
extern const Format kPng;

}  // namespace od::codec
