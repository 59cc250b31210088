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
constexpr int kRowsAhead = 3;           // in flight while one is worked on; it must divide 3
constexpr int kBlocksPerProcessor = 4;  // which leaves each thread 128 registers
constexpr int kOverrun = 16;  // bytes by which a lane's aligned loads can pass a row's end

// It starts four bytes before the lane's elements.
using RowWindow = Window<6, 2>;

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

template <int kChannels>
__device__ __forceinline__ PackedRow packed_row(const RowWindow& window) {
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

// No root of an integer up to 255^2 is within 4e-4 of a half, far more than the fast square root
// can be off. Scaled down to a subnormal, the root is rounded, and its bits are that integer.
__device__ __forceinline__ uint32_t magnitude(float dx, float dy) {
  float root;
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(__fmaf_rn(dx, dx, dy * dy)));
  return __float_as_uint(__fmul_rn(root, 0x1p-125F));
}

__device__ __forceinline__ uint32_t saturated_bytes(const uint32_t (&values)[4]) {
  uint32_t word;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(word) : "r"(values[3]), "r"(values[2]));
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(values[1]), "r"(values[0]));
  return word;
}

// From sign and magnitude to two's complement: 1024 more is positive, and its bits are its value.
__device__ __forceinline__ uint32_t as_int16_pair(const __half2& pair) {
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
      words[k] = saturated_bytes(results);
    } else {
      words[2 * k] = __byte_perm(results[0], results[1], 0x5410);
      words[2 * k + 1] = __byte_perm(results[0], results[1], 0x7632);
    }
  }
}

// What a lane reads for a row of the zero border.
__device__ const uint4 kZeros[2] = {};

// Fetches a strip's rows in turn, from the one above it to the one below, and then that one again.
class RowFetcher {
 public:
  // With `may_overrun`, loads may pass a row's ends. Without, its outer kOverrun bytes may be
  // wrong.
  __device__ __forceinline__ RowFetcher(const Images& x, const Strip& strip, int rows,
                                        Border border, bool may_overrun)
      : step_(x.row_step), left_(rows) {
    const int64_t offset = strip.left + 16 * lane() - 4;
    const int slack = may_overrun ? kOverrun : 0;
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      wanted_[k] = offset + 8 * k - 7 >= -slack && offset + 8 * k + 8 <= x.row_elements() + slack;
    }
    const auto outer = [&](int64_t y) {
      const auto* row = row_or_border<std::byte>(x, strip.image, y, border);
      return row != nullptr ? row + offset : reinterpret_cast<const std::byte*>(kZeros);
    };
    above_ = outer(strip.top - 1);
    below_ = outer(strip.top + rows);
    from_ = x.row(strip.image, strip.top) + offset;
  }

  __device__ __forceinline__ void first(RowWindow& window) const {
    window.fetch_some(above_, wanted_);
  }

  __device__ __forceinline__ void next(RowWindow& window) {
    window.fetch_some(left_-- > 0 ? from_ : below_, wanted_);
    from_ += step_;
  }

 private:
  const std::byte* above_;
  const std::byte* below_;
  const std::byte* from_;
  int64_t step_;
  int left_;
  bool wanted_[4];
};

// Whether every row that a strip reads lies well inside the tensor.
__device__ __forceinline__ bool has_slack(const Strips& job, const Strip& strip, int rows) {
  const std::byte* top = job.x.row(strip.image, max(strip.top - 1, int64_t{0}));
  const std::byte* bottom = job.x.row(strip.image, min(strip.top + rows, job.x.height - 1));
  return (top < bottom ? top : bottom) - job.bounds.low >= kOverrun &&
         job.bounds.high - (top < bottom ? bottom : top) >= job.x.row_elements() + kOverrun;
}

// The elements at each end of a row saw the wrong neighbours. They are few: this does them again.
template <Gradient kGradient>
__device__ __noinline__ void mend_edges(const Jobs<Strips>& jobs, Border border, int strip_rows,
                                        int margin) {
  const Strips job = jobs.of(warp_in_grid());
  const Strip strip = job.of(warp_in_grid(), strip_rows, kPackedColumns);
  const int rows = static_cast<int>(min(job.x.height - strip.top, int64_t{strip_rows}));
  for (int n = lane(); n < rows * 2 * margin; n += kWarp) {
    const int edge = n % (2 * margin);
    const int64_t at = edge < margin ? edge : job.x.row_elements() - 2 * margin + edge;
    const int64_t y = strip.top + n / (2 * margin);
    if (at < strip.left || at >= strip.left + kPackedColumns) continue;
    job.y.row<SobelResult<uint8_t, kGradient>>(strip.image, y)[at] =
        sobel_at<uint8_t, kGradient>(job.x, strip.image, y, at, border);
  }
}

template <int kChannels, Gradient kGradient>
__global__ void __launch_bounds__(kWarps* kWarp, kBlocksPerProcessor)
    sobel_packed(const __grid_constant__ Jobs<Strips> jobs, Border border, int strip_rows) {
  constexpr int kItem = sizeof(SobelResult<uint8_t, kGradient>);
  __shared__ WarpWriter<4 * kItem> writers[kWarps];
  if (warp_in_grid() >= jobs.warps) return;
  const Strips job = jobs.of(warp_in_grid());
  const Strip strip = job.of(warp_in_grid(), strip_rows, kPackedColumns);
  const int64_t to_the_end = job.x.row_elements() - strip.left;
  const int bytes = kItem * static_cast<int>(min(to_the_end, int64_t{kPackedColumns}));
  int rows = static_cast<int>(min(job.x.height - strip.top, int64_t{strip_rows}));
  const bool may_overrun = has_slack(job, strip, rows);
  int margin = may_overrun ? kChannels : kChannels + kOverrun;
  if (strip.left > 0 && to_the_end >= kPackedColumns + margin) margin = 0;

  RowFetcher fetcher(job.x, strip, rows, border, may_overrun);
  RowWindow windows[kRowsAhead];
  fetcher.first(windows[0]);
#pragma unroll
  for (int k = 1; k < kRowsAhead; ++k) fetcher.next(windows[k]);
  PackedRow held[3];
  const auto take = [&](int turn) {
    held[turn] = packed_row<kChannels>(windows[turn % kRowsAhead]);
    fetcher.next(windows[turn % kRowsAhead]);
  };
  std::byte* to = job.y.row(strip.image, strip.top) + strip.left * kItem;
  const auto step = [&](int turn) {
    take(turn);
    uint32_t words[4 * kItem];
    combine<kGradient>(held[(turn + 1) % 3], held[(turn + 2) % 3], held[turn], words);
    writers[warp_in_block()].write(to, words, bytes);
    to += job.y.row_step;
    return --rows > 0;
  };
  // The three rows take turns, so that none is ever moved. The loop is unrolled by hand, because
  // under `#pragma unroll 3` nvcc 13.0 runs a last partial round in full.
  take(0);
  take(1);
  while (step(2) && step(0) && step(1)) {
  }

  __syncwarp();
  if (margin > 0) mend_edges<kGradient>(jobs, border, strip_rows, margin);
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
