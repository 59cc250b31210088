// Which samples of a JPEG's components make which pixels, as libjpeg upsamples them.
#pragma once

#include <algorithm>

#include "codec/decode/jpeg_markers.hpp"

namespace od::codec {

// Along one axis of a component.
struct BlockRange {
  [[nodiscard]] int64_t count() const { return last + 1 - first; }

  int64_t first, last;
};

struct SampledAxis {
  // Those that some pixels need.
  [[nodiscard]] BlockRange blocks_for(int64_t first_pixel, int64_t pixels) const {
    return {std::max<int64_t>((first_pixel >> shift) - reach, 0) / 8,
            std::min(((first_pixel + pixels - 1) >> shift) + reach, last) / 8};
  }

  int shift;     // from a pixel to its sample
  int reach;     // 1 where it is interpolated with the next nearest
  int64_t last;  // of the samples
};

struct Sampling {
  Sampling(const SequentialJpeg& file, int component) {
    const int x_shift = file.components[0].wide - file.components[component].wide;
    const int y_shift = file.components[0].tall - file.components[component].tall;
    across = {x_shift, x_shift, (file.header.width - 1) >> x_shift};
    down = {y_shift, y_shift, (file.header.height - 1) >> y_shift};
    // libjpeg only repeats the samples of a plane that is subsampled to one or two columns.
    if (x_shift != 0 && across.last < 2) across.reach = down.reach = 0;
  }

  SampledAxis across{}, down{};
};

}  // namespace od::codec
