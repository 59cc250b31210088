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

// Resizes from inside a library's callback, where nothing may be thrown.
inline void resize_or_jump(std::vector<uint8_t>& file, size_t bytes, Escape& escape) {
  try {
    file.resize(bytes);
    return;
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): a jump may not leave a handler
  }
  escape.jump_out_of_memory();
}

}  // namespace od::codec
