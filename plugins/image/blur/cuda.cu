// float32, and uint8 with a radius of 0. A block sums down the columns of a tile into shared
// memory, and then across. It works in floats, which hold every sum of bytes exactly.
#include "image/blur/kernels.hpp"
#include "image/strips.cuh"

namespace od::image {
namespace {

using namespace od::gpu;

constexpr int kThreads = 256;
constexpr int kRows = 8;
constexpr int kSums = 2 * kThreads;  // in each row, the neighbours on both sides included

OD_SHARED int columns_of(const Images& x, int radius) {
  return (kSums - 2 * radius * static_cast<int>(x.channels)) / 16 * 16;
}

// The element of a row that stands for `at`; -1 means zero.
__device__ __forceinline__ int64_t column_for(const Images& x, int64_t at, Border border) {
  if (at >= 0 && at < x.row_elements()) return at;
  const int64_t shifted = at + kMostRadius * x.channels;
  const int64_t pixel = beyond(shifted / x.channels - kMostRadius, x.width, border);
  return pixel < 0 ? -1 : pixel * x.channels + shifted % x.channels;
}

template <class T>
__device__ __forceinline__ void sum_down(float (&sums)[kRows], const T* const* rows, int64_t column,
                                         const Taps& taps) {
  const int size = 2 * taps.radius + 1;
  const auto load = [&](int line) {
    const T* row = line < size + kRows - 1 ? rows[line] : nullptr;
    return row != nullptr ? static_cast<float>(__ldg(row + column)) : 0.0F;
  };
  float held[2 * kRows];
#pragma unroll
  for (int k = 0; k < kRows; ++k) held[kRows + k] = load(k);
#pragma unroll 1
  for (int first = 0; first < size; first += kRows) {
#pragma unroll
    for (int k = 0; k < kRows; ++k) {
      held[k] = held[kRows + k];
      held[kRows + k] = load(first + kRows + k);
    }
#pragma unroll
    for (int tap = 0; tap < kRows; ++tap) {
      if (first + tap >= size) break;
      const float weight = taps.weights[first + tap];
#pragma unroll
      for (int k = 0; k < kRows; ++k) sums[k] = fmaf(weight, held[tap + k], sums[k]);
    }
  }
}

template <class T>
__global__ void __launch_bounds__(kThreads)
    blur_tiles(const __grid_constant__ Jobs<Strips> jobs, const __grid_constant__ Taps taps,
               Border border) {
  __shared__ const T* rows[kRows + 2 * kMostRadius];
  __shared__ float tile[kRows][kSums];
  const Strips job = jobs.of(blockIdx.x);
  const int channels = static_cast<int>(job.x.channels);
  const Strip strip = job.of(blockIdx.x, kRows, columns_of(job.x, taps.radius));
  const auto columns = static_cast<int>(
      min(job.x.row_elements() - strip.left, int64_t{columns_of(job.x, taps.radius)}));
  const auto thread = static_cast<int>(threadIdx.x);
  if (thread < kRows + 2 * taps.radius) {
    const int64_t y = beyond(strip.top + thread - taps.radius, job.x.height, border);
    rows[thread] = y < 0 ? nullptr : job.x.row<const T>(strip.image, y);
  }
  __syncthreads();

  const int reach = taps.radius * channels;
  for (int at = thread; at < columns + 2 * reach; at += kThreads) {
    float sums[kRows] = {};
    const int64_t column = column_for(job.x, strip.left + at - reach, border);
    if (column >= 0) sum_down(sums, rows, column, taps);
#pragma unroll
    for (int k = 0; k < kRows; ++k) tile[k][at] = sums[k];
  }
  __syncthreads();

  for (int at = thread; at < columns; at += kThreads) {
    float sums[kRows] = {};
    for (int tap = 0; tap <= 2 * taps.radius; ++tap) {
#pragma unroll
      for (int k = 0; k < kRows; ++k) {
        sums[k] = fmaf(taps.weights[tap], tile[k][at + tap * channels], sums[k]);
      }
    }
#pragma unroll
    for (int k = 0; k < kRows; ++k) {
      if (strip.top + k >= job.x.height) break;
      T* const to = job.y.row<T>(strip.image, strip.top + k) + strip.left + at;
      if constexpr (std::is_same_v<T, float>) {
        *to = sums[k];
      } else {
        *to = static_cast<T>((static_cast<int>(sums[k]) + 32768) >> 16);
      }
    }
  }
}

}  // namespace

void blur_cuda(Call call, State<Blur> blur) {
  const int64_t item = call.input(0).item_size();
  const Taps& taps = blur->gaussian.of(item);
  if (item == 1 && taps.radius >= 1) return blur_bytes_cuda(call, taps, blur->border);
  JobList<Strips> jobs(call);
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    const Input source = call.input(0, sample);
    const Images x(source);
    add_strips(jobs, x, Images(call.output(0, sample)), source, x.row_elements(), kRows,
               columns_of(x, taps.radius));
  }
  jobs.launch_blocks(item == 1 ? blur_tiles<uint8_t> : blur_tiles<float>, kThreads, taps,
                     blur->border);
}

}  // namespace od::image
