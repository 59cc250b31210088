// Cuts images into strips, one to a warp: a few rows high, and a segment of a row wide.
#pragma once

#include "common/cuda/jobs.cuh"
#include "image/images.hpp"

namespace od::image {

struct Strip {
  int64_t image;
  int64_t top;
  int64_t left;  // in the units that the width was given in
};

// One sample's job.
struct Strips {
  uint32_t first_warp;
  gpu::Divisor segments, bands;
  Images x, y;
  Bounds bounds;  // of x

  __device__ __forceinline__ Strip of(uint32_t warp, int rows, int columns) const {
    warp -= first_warp;
    const int64_t left = int64_t{segments.split(warp)} * columns;
    const int64_t top = int64_t{bands.split(warp)} * rows;
    return {warp, top, left};
  }
};

// Adds the strips of `rows` by `columns` that cover images of that width.
inline void add_strips(gpu::JobList<Strips>& jobs, const Images& x, const Images& y, View source,
                       int64_t width, int rows, int columns) {
  if (source.size() == 0) return;
  const int64_t segments = divide_up(width, columns);
  const int64_t bands = divide_up(x.height, rows);
  const auto divisor = [](int64_t value) {
    return gpu::Divisor(static_cast<uint32_t>(std::min<int64_t>(value, INT32_MAX)));
  };
  jobs.add({0, divisor(segments), divisor(bands), x, y, Bounds(source)},
           segments * bands * x.count);
}

}  // namespace od::image
