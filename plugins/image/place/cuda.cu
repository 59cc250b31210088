// A warp makes a piece of an output row.
#include "common/cuda/bytes.cuh"
#include "image/place/kernels.hpp"
#include "image/strips.cuh"

namespace od::image {
namespace {

using namespace od::gpu;

constexpr int kWarps = 8;

struct Job : Strips {
  bool mirrors;
  int64_t top, left;
};

// In bytes. To mirror, a lane takes 16 of them for each channel, and so whole pixels.
OD_SHARED int piece_of(const Job& job) {
  return job.mirrors ? 16 * kWarp * static_cast<int>(job.x.channels) : kWarpCopyBytes;
}

// The run is of whole elements, and each aligned word holds `fill`.
__device__ __forceinline__ void fill_by_warp(std::byte* to, int bytes, uint32_t fill) {
  if (bytes <= 0) return;
  const int head = min(-misalignment(to, 16) & 15, bytes);
  const int tail = head + ((bytes - head) & ~15);
  for (int at = head + 16 * lane(); at < tail; at += 16 * kWarp) {
    *reinterpret_cast<uint4*>(to + at) = {fill, fill, fill, fill};
  }
  const int at = lane() < 16 ? lane() : tail + lane() - 16;
  if (at < (lane() < 16 ? head : bytes)) {
    to[at] = static_cast<std::byte>(fill >> (8 * misalignment(to + at, 4)));
  }
}

// Writes `bytes` bytes, from the pixels that end at `end`, backwards.
template <int kItem, int kChannels>
__device__ __forceinline__ void mirror_by_warp(WarpWriter<4 * kChannels>& writer, std::byte* to,
                                               const std::byte* end, int bytes,
                                               const Bounds& bounds) {
  constexpr int kBytes = 16 * kChannels;
  constexpr int kPixel = kItem * kChannels;
  Window<kBytes / 4> window;
  if (kBytes * lane() < bytes) window.fetch(end - kBytes * (lane() + 1), bounds);
  uint32_t forward[kBytes / 4];
  window.read(forward);
  uint32_t backward[kBytes / 4];
#pragma unroll
  for (int k = 0; k < kBytes / 4; ++k) {
    const auto byte = [&](int n) {
      return kBytes - ((4 * k + n) / kPixel + 1) * kPixel + (4 * k + n) % kPixel;
    };
    backward[k] = pick_bytes(forward, byte(0), byte(1), byte(2), byte(3));
  }
  writer.write(to, backward, bytes);
}

template <int kItem, bool kMayMirror>
__global__ void __launch_bounds__(kWarps* kWarp)
    place(const __grid_constant__ Jobs<Job> jobs, uint32_t fill) {
  __shared__ WarpWriter<kMayMirror ? 4 * kMostChannels : 4> writers[kWarps];
  if (warp_in_grid() >= jobs.warps) return;
  auto& writer = writers[warp_in_block()];
  const Job job = jobs.of(warp_in_grid());
  const Strip strip = job.of(warp_in_grid(), 1, piece_of(job));
  std::byte* const to = job.y.row(strip.image, strip.top) + strip.left;
  const int64_t row_bytes = job.x.row_elements() * kItem;
  const auto bytes =
      static_cast<int>(min(job.y.row_elements() * kItem - strip.left, int64_t{piece_of(job)}));
  const int64_t line = strip.top - job.top;
  const std::byte* const row = job.x.row(strip.image, line);
  if constexpr (kMayMirror) {
    if (job.mirrors) {
      with_channels(job.x.channels, [&](auto channels) {
        constexpr int kChannels = decltype(channels)::value;
        mirror_by_warp<kItem, kChannels>(writer.template as<4 * kChannels>(), to,
                                         row + row_bytes - strip.left, bytes, job.bounds);
      });
      return;
    }
  }
  // Where the source's row starts and ends, from the start of the piece.
  const int64_t start = job.left * job.x.channels * kItem - strip.left;
  const auto inside = [&](int64_t at) {
    return static_cast<int>(std::clamp<int64_t>(at, 0, bytes));
  };
  const int begin = inside(start);
  const int end = line >= 0 && line < job.x.height ? inside(start + row_bytes) : begin;
  copy_by_warp(writer.template as<4>(), to + begin, row + begin - start, end - begin, job.bounds);
  fill_by_warp(to, begin, fill);
  fill_by_warp(to + end, bytes - end, fill);
}

}  // namespace

void place_cuda(Call call, std::span<const Placement> placements, int64_t item, uint32_t fill) {
  JobList<Job> jobs(call, std::ssize(placements));
  bool may_mirror = false;
  for (const auto& [x, y, mirrors, top, left] : placements) {
    Job job{{{}, x, y, x.bounds(item)}, mirrors, top, left};
    const int64_t warps = job.cover(y.count, y.height, y.row_elements() * item, 1, piece_of(job));
    jobs.add(job, warps);
    may_mirror = may_mirror || mirrors;
  }
  if (item == 1) {
    jobs.launch(may_mirror ? place<1, true> : place<1, false>, kWarps, fill);
  } else {
    jobs.launch(may_mirror ? place<4, true> : place<4, false>, kWarps, fill);
  }
}

}  // namespace od::image
