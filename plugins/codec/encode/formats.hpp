#pragma once

#include <cstdint>
#include <new>
#include <vector>

#include "codec/escape.hpp"

namespace od::codec {

// Compact rows, with channels, a dtype and a size that the format takes.
struct Raster {
  const uint8_t* data;
  int64_t height, width;
  int channels;
  int sample_bytes;

  [[nodiscard]] const uint8_t* row(int64_t y) const {
    return data + y * width * channels * sample_bytes;
  }
};

std::vector<uint8_t> encode_png(const Raster& image);
std::vector<uint8_t> encode_jpeg(const Raster& image, int quality);
std::vector<uint8_t> encode_webp(const Raster& image, int quality, bool is_lossless);

}  // namespace od::codec
