// From the components' samples to rows of pixels, with libjpeg's upsampling and colours.
#pragma once

#include <vector>

#include "codec/decode/cpu/plane.hpp"

namespace od::codec::cpu {

// Makes the rows of one part, from planes that must outlast it.
struct RowMaker {
  RowMaker(std::span<const Plane> from, const Box& part, int of_channels);

  // The planes must hold the samples that this row of the image needs.
  void make(int64_t y, uint8_t* to);

  std::span<const Plane> planes;
  int64_t left, width;
  int channels;
  std::vector<uint16_t> sums;
  std::array<std::vector<uint8_t>, 2> chroma;
};

}  // namespace od::codec::cpu
