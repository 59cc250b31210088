#include "codec/decode/rows.hpp"

#include <algorithm>
#include <cstring>

namespace od::codec {
namespace {

// The high byte of 16 bits. Wider numbers are clipped, as in Pillow.
template <class Sample>
uint8_t level_at(const uint8_t* from) {
  Sample value{};
  std::memcpy(&value, from, sizeof value);
  if constexpr (sizeof value < 4) return value >> (8 * sizeof value - 8);
  return static_cast<uint8_t>(value > 0 ? std::min<Sample>(value, 255) : 0);
}

template <class Sample>
void write_levels(const Header& header, const uint8_t* from, int64_t channels, uint8_t* to) {
  const size_t pixel = header.channels * sizeof(Sample),
               step = header.has_colour ? sizeof(Sample) : 0;
  for (int64_t x = 0; x < header.width; ++x, from += pixel) {
    for (int64_t at = 0; at < channels; ++at) *to++ = level_at<Sample>(from + at * step);
  }
}

}  // namespace

bool Palette::is_ramp(int count) const {
  return std::all_of(begin(), begin() + count, [gray = 0](const auto& entry) mutable {
    return std::count(entry.begin(), entry.begin() + 3, gray++) == 3;
  });
}

void lay_over_white(const Header& header, const uint8_t* from, int64_t pixels, uint8_t* to) {
  const int size = header.sample_bytes;
  const auto level = [&](int channel) -> uint32_t {
    return size == 1 ? from[channel] : level_at<uint16_t>(from + channel * size);
  };
  for (; pixels > 0; --pixels, from += header.channels * size) {
    const uint32_t alpha = level(header.channels - 1);
    for (int channel = 0; channel < 3; ++channel) {
      const uint32_t sum = level(header.has_colour ? channel : 0) * alpha + 255 * (255 - alpha);
      *to++ = static_cast<uint8_t>((sum + 127) / 255);
    }
  }
}

void RowWriter::write(int64_t row, const uint8_t* stored) const {
  const int64_t width = header_.width, pixel = pixel_bytes(header_, pixels_);
  const int64_t stored_pixel = pixel_bytes(header_, Pixels::kAsStored);
  uint8_t* const to = to_ + row * width * pixel;
  const bool is_plain = header_.sample_bytes == 1 && pixel == stored_pixel;
  if (header_.has_palette && pixels_ != Pixels::kIndices) {
    for (int64_t x = 0; x < width; ++x)
      std::copy_n(palette_[stored[x]].begin(), pixel, to + x * pixel);
  } else if (header_.has_palette || is_plain || pixels_ == Pixels::kAsStored) {
    std::memcpy(to, stored, width * pixel);
  } else if (pixels_ == Pixels::kIndices) {
    for (int64_t x = 0; x < width; ++x)
      std::memcpy(to + x * pixel, stored + x * stored_pixel, pixel);
  } else if (header_.sample_bytes < 4) {
    (header_.sample_bytes == 1 ? write_levels<uint8_t> : write_levels<uint16_t>)(header_, stored,
                                                                                 pixel, to);
  } else {
    (header_.is_float ? write_levels<float> : write_levels<int32_t>)(header_, stored, pixel, to);
  }
}

}  // namespace od::codec
