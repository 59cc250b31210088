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
  bool has_palette = false;
  bool is_float = false;    // samples of four bytes are otherwise int32
  bool lacks_data = false;  // no file of this length can hold so many pixels

  [[nodiscard]] Box whole() const { return {0, 0, height, width}; }
  bool operator==(const Header&) const = default;
};

enum class Pixels : uint8_t {
  kAsStored,  // what the header says
  kRgb8,
  kGray8,   // only for an image without colour
  kIndices  // into the palette; or without one, an image's gray samples alone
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

// Each but JPEG, PNG and BMP is a feature of the build.
extern const Format kJpeg, kPng, kBmp, kWebp, kGif, kTiff, kAvif;

// What opdock's own JPEG decoders must agree with.
extern const Format kLibjpegAlone;

// By the first bytes. Throws unless they are those of a format that was built.
const Format& format_of(Bytes file);

inline int64_t pixel_bytes(const Header& header, Pixels pixels) {
  if (pixels == Pixels::kRgb8 || pixels == Pixels::kGray8) return pixels == Pixels::kRgb8 ? 3 : 1;
  return int64_t{header.sample_bytes} * (pixels == Pixels::kAsStored ? header.channels : 1);
}

}  // namespace od::codec
