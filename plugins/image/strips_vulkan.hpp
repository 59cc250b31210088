// The host's side of strips.glsl and stencil.glsl.
#pragma once

#include "common/vulkan/jobs.hpp"
#include "image/tiling.hpp"

namespace od::image {

struct StripJob : Tiling {
  int32_t rows = 1;  // of a strip
  Images x;
  Target y;

  StripJob() = default;
  StripJob(const Images& from, const Target& to) : Tiling{}, x(from), y(to) {}
  StripJob(View from, View to) : StripJob(Images(from), Target(to, false)) {}

  // For the output's rows, where each is `width` long. Returns how many strips there are.
  int64_t cut(int64_t width, int columns) { return cover(y.count, y.height, width, rows, columns); }

  // Sets `rows` to the least multiple of `step` that needs no more strips than `most` would.
  void spread_rows(int most, int step = 1) {
    const int64_t strips = std::max<int64_t>(divide_up(y.height, most), 1);
    rows = static_cast<int32_t>(divide_up(std::max<int64_t>(y.height, 1), strips * step) * step);
  }

  // Whether the rows of both start at multiples of 16, and those of the output are that long.
  [[nodiscard]] bool is_aligned() const {
    return vulkan::are_aligned(x.data, x.row_step, x.image_step, y.data, y.row_step, y.image_step,
                               y.width * y.pixel_step);
  }
};
static_assert(sizeof(StripJob) == 160, "as in the shaders");

// For a shader in which a warp takes a piece of a row in some rounds, so that there are fewer.
struct RoundsJob : StripJob {
  int32_t rounds = 1;

  int64_t cut_in_rounds(int64_t row_bytes) {
    constexpr int64_t kMost = 4;
    const int64_t pieces = std::max<int64_t>(divide_up(row_bytes, vulkan::kWarpBytes), 1);
    rounds = static_cast<int32_t>(divide_up(pieces, divide_up(pieces, kMost)));
    return cut(row_bytes, rounds * vulkan::kWarpBytes);
  }
};

// Whether stencil.glsl and blur_bytes.comp take the images. They gain nothing on narrow ones, and
// count in 32 bits.
inline bool suits_stencil(const Images& x, int64_t item, int radius) {
  return item == 1 && x.height > radius && x.channels <= kMostChannels &&
         x.row_elements() >= 2 * vulkan::kWarp &&
         std::max(x.height, x.row_elements()) < int64_t{1} << 29;
}

// The height of its strips for a call.
inline int stencil_rows(Call call, int most) {
  int64_t elements = 0;
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    elements += call.input(0, sample).size();
  }
  return rows_to_fill(elements / vulkan::kWarpBytes, 4, most);
}

}  // namespace od::image
