// The strips of CUDA kernels.
#pragma once

#include "common/cuda/jobs.cuh"
#include "image/tiling.hpp"

namespace od::image {

// One sample's job, where the output has the input's rows.
struct Strips : Tiling {
  Images x, y;
  Bounds bounds;  // of x
};

// Adds the strips of `rows` by `columns` that cover images of that width.
inline void add_strips(gpu::JobList<Strips>& jobs, const Images& x, const Images& y, View source,
                       int64_t width, int rows, int columns) {
  if (source.size() == 0) return;
  Strips job{{}, x, y, Bounds(source)};
  const int64_t warps = job.cover(x.count, x.height, width, rows, columns);
  jobs.add(job, warps);
}

// Calls visit(std::integral_constant) for 1 to 4 channels. With this one kernel takes them all.
template <class Visit>
__device__ __forceinline__ void with_channels(int64_t channels, const Visit& visit) {
  if (channels == 3) {
    visit(std::integral_constant<int, 3>());
  } else if (channels == 1) {
    visit(std::integral_constant<int, 1>());
  } else if (channels == 4) {
    visit(std::integral_constant<int, 4>());
  } else {
    visit(std::integral_constant<int, 2>());
  }
}

}  // namespace od::image
