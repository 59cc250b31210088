// Enlarges bytes in fixed point, where an output has two taps: too few for the tensor cores.
//
// A block makes a strip, a tile at a time. Each thread resizes four elements of the tile's input
// rows across, into shared memory, and then each warp sums whole rows down.
#include "common/cuda/bytes.cuh"
#include "common/cuda/row_blocks.cuh"
#include "image/resize/kernels.hpp"
#include "image/strips.cuh"

namespace od::image {
namespace {

using namespace od::gpu;

constexpr int kWarps = kBlockWarps, kThreads = kBlockThreads;
constexpr int kBlocksPerProcessor = 8;  // which leaves each thread 64 registers
constexpr int kColumns = 4 * kThreads;
constexpr int kTaps = 2;
constexpr int kLines = kTileSide;  // input rows of a tile
// No strip reads more of a row: a pixel for each of its own, and two more.
constexpr int kMostRowBytes = kColumns + 3 * kMostChannels;

struct Job : Tiling {
  int32_t tile_rows, strip_rows;  // the second is at most kThreads
  bool mirrors;
  Images x, y;
  Bounds bounds;  // of x
};

// An output's inputs, which all lie inside the image.
struct Taps {
  // No weight is negative, so a sum needs no clamp. It is moved to the highest byte.
  static constexpr int kLift = 24 - FixedPoint::kBits;
  static constexpr uint32_t kStart = FixedPoint::kStart << kLift;

  // Rounding may add one more to a footprint, where the filter ends and weighs nothing.
  __device__ __forceinline__ void weigh(const Axis& axis, int output) {
    const Footprint taken = axis.footprint(output);
    const int start = min(taken.first, axis.inputs() - kTaps);
    first = start;
#pragma unroll 1
    for (int k = 0; k < kTaps; ++k) {
      const int tap = start + k - taken.first;
      const double weight = tap >= 0 && tap < taken.count ? axis.weight(taken, tap) : 0;
      weights[k] = static_cast<uint32_t>(FixedPoint::weight_of(weight)) << kLift;
    }
  }

  __device__ __forceinline__ static uint32_t word_of(const uint32_t (&sums)[4]) {
    return pick_bytes(sums, 3, 7, 11, 15);
  }

  int first;
  uint32_t weights[kTaps];
};

struct Shared {
  union {
    Taps columns[kColumns];  // of the strip's pixels, until the threads have theirs
    uint4 lines[kLines][kWarp];
  };
  uint4 input[InputBlock::size_for(kMostRowBytes) / 16];
  Taps rows[kThreads];
  WarpWriter<4> writers[kWarps];
};

template <int kChannels>
__device__ __forceinline__ void sum_across(Shared& shared, const Taps (&own)[4],
                                           const InputBlock& input) {
#pragma unroll
  for (int line = 0; line < kLines; ++line) {
    const uint8_t* const row = input.bytes_of(line);
    uint32_t sums[4];
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      sums[k] = Taps::kStart;
#pragma unroll
      for (int tap = 0; tap < kTaps; ++tap)
        sums[k] += own[k].weights[tap] * row[own[k].first + tap * kChannels];
    }
    reinterpret_cast<uint32_t*>(shared.lines[line])[threadIdx.x] = Taps::word_of(sums);
  }
}

__device__ __forceinline__ void sum_down(uint32_t (&words)[4], const Shared& shared,
                                         const Taps taps, int origin) {
  uint32_t lines[kTaps][4];
#pragma unroll
  for (int tap = 0; tap < kTaps; ++tap) {
    const uint4 chunk = shared.lines[taps.first - origin + tap][lane()];
    memcpy(lines[tap], &chunk, sizeof(chunk));
  }
#pragma unroll
  for (int word = 0; word < 4; ++word) {
    uint32_t sums[4];
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      sums[k] = Taps::kStart;
#pragma unroll
      for (int tap = 0; tap < kTaps; ++tap)
        sums[k] += taps.weights[tap] * __byte_perm(lines[tap][word], 0, 0x4440 + k);
    }
    words[word] = Taps::word_of(sums);
  }
}

__global__ void __launch_bounds__(kThreads, kBlocksPerProcessor)
    enlarge(const __grid_constant__ Jobs<Job> jobs, Sampling sampling) {
  __shared__ Shared shared;
  const Job job = jobs.of(blockIdx.x);
  const Strip strip = job.of(blockIdx.x, job.strip_rows, kColumns);
  const auto thread = static_cast<int>(threadIdx.x), channels = static_cast<int>(job.x.channels);
  const auto left = static_cast<int>(strip.left), top = static_cast<int>(strip.top);
  const int columns = min(static_cast<int>(job.y.row_elements()) - left, kColumns);
  const int rows = min(static_cast<int>(job.y.height) - top, job.strip_rows);

  const int first_pixel = left / channels;
  const int pixels = (left + columns - 1) / channels + 1 - first_pixel;
#pragma unroll 1
  for (int at = thread; at < pixels + rows; at += kThreads) {
    const bool is_down = at >= pixels;
    const Axis axis(is_down ? job.x.height : job.x.width, is_down ? job.y.height : job.y.width,
                    sampling);
    const int pixel = job.mirrors ? axis.outputs() - 1 - first_pixel - at : first_pixel + at;
    (is_down ? shared.rows[at - pixels] : shared.columns[at])
        .weigh(axis, is_down ? top + at - pixels : pixel);
  }
  __syncthreads();
  const int one_end = shared.columns[0].first, other_end = shared.columns[pixels - 1].first;
  const int first_input = min(one_end, other_end);
  const int bytes = (max(one_end, other_end) + kTaps - first_input) * channels;
  const auto line_at = [&](int line) {
    return job.x.row(strip.image, line) + first_input * channels;
  };
  const bool is_careful =
      is_near_bounds(line_at(shared.rows[0].first),
                     line_at(shared.rows[rows - 1].first + kTaps - 1), bytes, job.bounds);
  const InputBlock input(reinterpret_cast<std::byte*>(shared.input), kMostRowBytes);
  const auto fetch = [&](int row) {
    const int line = shared.rows[row].first + InputBlock::line();
    if (line < shared.rows[min(row + job.tile_rows, rows) - 1].first + kTaps) {
      input.fetch<kMostRowBytes / kLineBytes + 2>(line_at(line), bytes, is_careful, job.bounds);
    } else {
      input.skip();
    }
  };
  fetch(0);
  Taps own[4];  // with `first` in the bytes that are fetched
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    const int element = left + min(4 * thread + k, columns - 1);
    own[k] = shared.columns[element / channels - first_pixel];
    own[k].first = (own[k].first - first_input) * channels + element % channels;
  }

#pragma unroll 1
  for (int row = 0; row < rows; row += job.tile_rows) {
    const int end = min(row + job.tile_rows, rows);
    const int origin = shared.rows[row].first;
    await_fetches();
    __syncthreads();
    with_channels(channels, [&]<class Channels>(Channels) {
      sum_across<Channels::value>(shared, own, input);
    });
    __syncthreads();
    if (end < rows) fetch(end);
    std::byte* to = job.y.row(strip.image, top + row + warp_in_block()) + left;
#pragma unroll 1
    for (int at = row + warp_in_block(); at < end; at += kWarps, to += kWarps * job.y.row_step) {
      uint32_t words[4];
      sum_down(words, shared, shared.rows[at], origin);
      shared.writers[warp_in_block()].write(to, words, columns);
    }
  }
}

}  // namespace

void enlarge_cuda(Call call, std::span<const Region> regions, const Resizing& resizing) {
  int64_t elements = 0;
  for (const auto& [x, y, flag] : regions) elements += y.count * y.height * y.row_elements();
  const int most_rows = rows_to_fill(elements / kThreads, kLines, kThreads);
  JobList<Job> jobs(call, std::ssize(regions));
  for (const Region& region : regions) {
    const auto& [x, y, flag] = region;
    const int tile_rows = rows_within(kLines, region, most_rows);
    Job job{{}, tile_rows, most_rows / tile_rows * tile_rows, flag, x, y, x.bounds(1)};
    const int64_t blocks = job.cover(y.count, y.height, y.row_elements(), job.strip_rows, kColumns);
    jobs.add(job, blocks);
  }
  jobs.launch_blocks(enlarge, kThreads, resizing.sampling);
}

}  // namespace od::image
