// Cuts images into strips, one to a warp: a few rows high, and a segment of a row wide.
#pragma once

#include <opdock/cpp/indexer.hpp>

#include "image/images.hpp"

namespace od::image {

struct Strip {
  int64_t image;
  int64_t top;
  int64_t left;  // in the units that the width was given in
};

// The start of a job: which strip each of its warps has.
struct Tiling {
  uint32_t first_warp;
  Divisor segments, bands;

  // For strips of `rows` by `columns`. Returns how many there are.
  int64_t cover(int64_t count, int64_t height, int64_t width, int rows, int columns) {
    const int64_t across = divide_up(width, columns);
    const int64_t down = divide_up(height, rows);
    const auto divisor = [](int64_t value) {
      return Divisor(static_cast<uint32_t>(std::clamp<int64_t>(value, 1, INT32_MAX)));
    };
    segments = divisor(across);
    bands = divisor(down);
    return across * down * count;
  }

#ifdef __CUDACC__
  __device__ __forceinline__ Strip at(uint32_t index, int rows, int columns) const {
    const int64_t left = int64_t{segments.split(index)} * columns;
    const int64_t top = int64_t{bands.split(index)} * rows;
    return {index, top, left};
  }
  __device__ __forceinline__ Strip of(uint32_t warp, int rows, int columns) const {
    return at(warp - first_warp, rows, columns);
  }
#endif
};

// The height of strips, where all of them together have `rows` rows. Tall strips read fewer rows
// twice, but a small call needs short ones to fill the GPU.
inline int rows_to_fill(int64_t rows, int fewest, int most) {
  constexpr int64_t kEnoughWarps = 8192;
  return static_cast<int>(std::clamp<int64_t>(rows / kEnoughWarps, fewest, most));
}

}  // namespace od::image
