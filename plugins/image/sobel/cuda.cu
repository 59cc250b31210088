// A warp walks down a strip, so that each row is loaded once and rolls through registers.
#include <cuda_fp16.h>

#include "common/cuda/bytes.cuh"
#include "image/sobel/kernels.hpp"
#include "image/strips.cuh"

namespace od::image {
namespace {

using namespace od::gpu;

constexpr int kWarps = 4;

// ---- Any dtype and number of channels: one element a lane ----

constexpr int kPlainRows = 8;

template <class T, Gradient kGradient>
__global__ void __launch_bounds__(kWarps* kWarp)
    sobel_plain(const __grid_constant__ Jobs<Strips> jobs, Border border) {
  if (warp_in_grid() >= jobs.warps) return;
  const Strips job = jobs.of(warp_in_grid());
  const Strip strip = job.of(warp_in_grid(), kPlainRows, kWarp);
  const int64_t at = strip.left + lane();
  if (at >= job.x.row_elements()) return;
  const Sides sides = sides_of(job.x, at, border);
  const int rows = static_cast<int>(min(job.x.height - strip.top, int64_t{kPlainRows}));
  const T* above = row_or_border<T>(job.x, strip.image, strip.top - 1, border);
  const T* below = row_or_border<T>(job.x, strip.image, strip.top + rows, border);
  const std::byte* first = job.x.row(strip.image, strip.top);
  SobelRow<SobelSum<T>> parts[kPlainRows + 2];
#pragma unroll
  for (int k = 0; k < kPlainRows + 2; ++k) {
    const T* row = k <= rows ? reinterpret_cast<const T*>(first + (k - 1) * job.x.row_step) : below;
    parts[k] = sobel_row(k == 0 ? above : row, sides.left, at, sides.right);
  }
#pragma unroll
  for (int k = 0; k < kPlainRows; ++k) {
    if (k >= rows) break;
    job.y.row<SobelResult<T, kGradient>>(strip.image, strip.top + k)[at] =
        sobel_of<T, kGradient>(parts[k], parts[k + 1], parts[k + 2]);
  }
}

// ---- uint8 with 1 to 4 channels: 16 elements a lane, two to an instruction ----
//
// A byte in a half-word is a subnormal float16 of that many 2^-24, and sums stay exact up to 2048
// of them. So half2 arithmetic gives packed signed integers, with no conversion on the way in.

constexpr int kPackedColumns = 16 * kWarp;
constexpr int kPairs = 8;

__device__ __forceinline__ __half2 as_pair(uint32_t bits) {
  return reinterpret_cast<__half2&>(bits);
}
__device__ __forceinline__ uint32_t as_bits(__half2 pair) {
  return reinterpret_cast<uint32_t&>(pair);
}

// Bytes `at` and `at + 2`.
__device__ __forceinline__ uint32_t pair_at(const uint32_t (&words)[6], int at) {
  const auto within = [&](int word) {
    return __byte_perm(words[word], 0, at % 2 ? 0x4341 : 0x4240);
  };
  return at % 4 < 2 ? within(at / 4) : __byte_perm(within(at / 4), within(at / 4 + 1), 0x5432);
}

// Pair p holds elements 4 * (p / 2) + p % 2, and two after that.
struct PackedRow {
  __half2 difference[kPairs], smooth[kPairs];
};

// The window starts four bytes before the lane's elements.
template <int kChannels>
__device__ __forceinline__ PackedRow packed_row(const Window<6, 2>& window) {
  uint32_t words[6];
  window.read(words);
  PackedRow row;
#pragma unroll
  for (int p = 0; p < kPairs; ++p) {
    const int at = 4 + 4 * (p / 2) + p % 2;
    const __half2 before = as_pair(pair_at(words, at - kChannels));
    const __half2 after = as_pair(pair_at(words, at + kChannels));
    row.difference[p] = __hsub2(after, before);
    row.smooth[p] =
        __hfma2(as_pair(pair_at(words, at)), __float2half2_rn(2), __hadd2(before, after));
  }
  return row;
}

// The rounded root is in the low byte. No root of an integer up to 255^2 is within 4e-4 of a half,
// far more than the fast square root can be off.
__device__ __forceinline__ uint32_t magnitude(float dx, float dy) {
  float root;
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(__fmaf_rn(dx, dx, dy * dy)));
  return __float_as_uint(__fmaf_rn(fminf(root, 255 * 0x1p-24F), 0x1p24F, 0x1p23F));
}

// From sign and magnitude to two's complement: 1024 more is positive, and its bits are its value.
__device__ __forceinline__ uint32_t as_int16_pair(__half2 pair) {
  return (as_bits(__hadd2(pair, as_pair(0x04000400))) + 0x7C007C00) ^ 0x80008000;
}

template <Gradient kGradient, int kWords>
__device__ __forceinline__ void combine(const PackedRow& above, const PackedRow& level,
                                        const PackedRow& below, uint32_t (&words)[kWords]) {
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    uint32_t results[4];
#pragma unroll
    for (int odd = 0; odd < 2; ++odd) {
      const int p = 2 * k + odd;
      const __half2 dx = __hfma2(level.difference[p], __float2half2_rn(2),
                                 __hadd2(above.difference[p], below.difference[p]));
      const __half2 dy = __hsub2(below.smooth[p], above.smooth[p]);
      if constexpr (kGradient == Gradient::kMagnitude) {
        results[odd] = magnitude(__low2float(dx), __low2float(dy));
        results[odd + 2] = magnitude(__high2float(dx), __high2float(dy));
      } else {
        results[odd] = as_int16_pair(kGradient == Gradient::kDx ? dx : dy);
      }
    }
    if constexpr (kGradient == Gradient::kMagnitude) {
      words[k] = pick_bytes(results, 0, 4, 8, 12);
    } else {
      words[2 * k] = __byte_perm(results[0], results[1], 0x5410);
      words[2 * k + 1] = __byte_perm(results[0], results[1], 0x7632);
    }
  }
}

template <int kChannels, Gradient kGradient>
__global__ void __launch_bounds__(kWarps* kWarp)
    sobel_packed(const __grid_constant__ Jobs<Strips> jobs, Border border, int strip_rows) {
  using Result = SobelResult<uint8_t, kGradient>;
  constexpr int kWords = 4 * sizeof(Result);
  __shared__ WarpWriter<kWords> writers[kWarps];
  if (warp_in_grid() >= jobs.warps) return;
  const Strips job = jobs.of(warp_in_grid());
  const Strip strip = job.of(warp_in_grid(), strip_rows, kPackedColumns);
  const int64_t elements = job.x.row_elements();
  const int columns = static_cast<int>(min(elements - strip.left, int64_t{kPackedColumns}));
  const int rows = static_cast<int>(min(job.x.height - strip.top, int64_t{strip_rows}));

  // Lanes beyond the row's end repeat the first lane's work, which is cheaper than a branch.
  const int64_t offset = strip.left + (16 * lane() < columns ? 16 * lane() : 0) - 4;
  const auto fetch_outer = [&](int64_t y) {
    Window<6, 2> window;
    const auto* row = row_or_border<std::byte>(job.x, strip.image, y, border);
    if (row != nullptr) window.fetch(row + offset, job.bounds);
    return window;
  };
  const std::byte* from = job.x.row(strip.image, strip.top) + offset;
  const Window<6, 2> first = fetch_outer(strip.top - 1);
  Window<6, 2> next;
  next.fetch(from, job.bounds);
  int fetched = 1;
  const auto advance = [&] {
    const Window<6, 2> arrived = next;
    from += job.x.row_step;
    if (fetched < rows) {
      next.fetch(from, job.bounds);
    } else if (fetched == rows) {
      next = fetch_outer(strip.top + rows);
    }
    ++fetched;
    return packed_row<kChannels>(arrived);
  };

  PackedRow above = packed_row<kChannels>(first);
  PackedRow level = advance();
  std::byte* to = job.y.row(strip.image, strip.top) + strip.left * sizeof(Result);
#pragma unroll 3
  for (int k = 0; k < rows; ++k, to += job.y.row_step) {
    const PackedRow below = advance();
    uint32_t words[kWords];
    combine<kGradient>(above, level, below, words);
    writers[warp_in_block()].write(to, words, columns * sizeof(Result));
    above = level;
    level = below;
  }

  // The first and last pixel of each row saw the wrong neighbours. They are few: do them again.
  if (strip.left > 0 && strip.left + kPackedColumns <= elements - kChannels) return;
  __syncwarp();
  for (int n = lane(); n < rows * 2 * kChannels; n += kWarp) {
    const int edge = n % (2 * kChannels);
    const int64_t at = edge < kChannels ? edge : elements - 2 * kChannels + edge;
    const int64_t y = strip.top + n / (2 * kChannels);
    if (at < strip.left || at >= strip.left + columns) continue;
    job.y.row<Result>(strip.image, y)[at] =
        sobel_at<uint8_t, kGradient>(job.x, strip.image, y, at, border);
  }
}

// The channels that the packed kernel takes a sample with, or 0 for the plain kernel.
int packed_channels(View tensor) {
  const Images x(tensor);
  const bool fits = tensor.item_size() == 1 && x.channels <= 4 && x.row_elements() >= 2 * kWarp;
  return fits ? static_cast<int>(x.channels) : 0;
}

JobList<Strips> strips_of(Call call, int channels, int rows, int columns) {
  JobList<Strips> jobs(call);
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    const Input source = call.input(0, sample);
    if (packed_channels(source) != channels) continue;
    const Images x(source);
    add_strips(jobs, x, Images(call.output(0, sample)), source, x.row_elements(), rows, columns);
  }
  return jobs;
}

// Tall strips load fewer rows twice, but a small call needs short ones to fill the GPU.
int rows_per_strip(int64_t elements) {
  constexpr int64_t kEnoughWarps = 8192;
  if (const char* tune = getenv("TUNE_ROWS")) return atoi(tune);
  return 3 * static_cast<int>(
                 std::clamp<int64_t>(elements / (3 * kPackedColumns * kEnoughWarps), 1, 5));
}

}  // namespace

// One launch, unless the samples differ in their channels or some are very narrow.
void sobel_cuda(Call call, Gradient gradient, Border border) {
  uint32_t variants = 0;
  int64_t elements = 0;
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    variants |= 1U << packed_channels(call.input(0, sample));
    elements += call.input(0, sample).size();
  }
  const int rows = rows_per_strip(elements);
  with_sobel_types(call.input(0), gradient, [&]<class T, class Constant>(T, Constant) {
    constexpr Gradient kGradient = Constant::value;
    if ((variants & 1) != 0) {
      strips_of(call, 0, kPlainRows, kWarp).launch(sobel_plain<T, kGradient>, kWarps, border);
    }
    const std::array packed{sobel_packed<1, kGradient>, sobel_packed<2, kGradient>,
                            sobel_packed<3, kGradient>, sobel_packed<4, kGradient>};
    for (int channels = 1; channels <= 4; ++channels) {
      if (((variants >> channels) & 1) == 0) continue;
      strips_of(call, channels, rows, kPackedColumns)
          .launch(packed[channels - 1], kWarps, border, rows);
    }
  });
}

}  // namespace od::image
