// Wide loads and stores at any address. A GPU faults on a misaligned access and is slow by the
// byte, and rows of odd width are never aligned: so these move aligned words, and shift.
#pragma once

#include "common/cuda/launch.cuh"

namespace od::gpu {

namespace edge {

// Bytes outside the bounds read as zero. Only the two ends of a tensor come here.
__device__ __noinline__ inline uint32_t load_word_within(const std::byte* at, const std::byte* low,
                                                         const std::byte* high) {
  uint32_t word = 0;
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    if (at + k >= low && at + k < high) word |= static_cast<uint32_t>(at[k]) << (8 * k);
  }
  return word;
}

}  // namespace edge

// `kWords` words from any address, read in aligned chunks of `kChunk` words (2 or 4). Fetching and
// reading are apart, so that other work can hide the wait between them.
template <int kWords, int kChunk = 4>
class Window {
 public:
  __device__ __forceinline__ void fetch(const std::byte* at, const Bounds& bounds) {
    skip_ = misalignment(at, 4 * kChunk);
    at -= skip_;
    if (at >= bounds.low && at + 4 * kRaw <= bounds.high) {
#pragma unroll
      for (int first = 0; first < kRaw; first += kChunk) {
        Pack<uint32_t, kChunk> chunk{};
        if (first < kWords || skip_ != 0) chunk = load(at + 4 * first);
#pragma unroll
        for (int k = 0; k < kChunk; ++k) raw_[first + k] = chunk.items[k];
      }
    } else {
#pragma unroll
      for (int k = 0; k < kRaw; ++k) {
        raw_[k] = edge::load_word_within(at + 4 * k, bounds.low, bounds.high);
      }
    }
  }

  __device__ __forceinline__ void read(uint32_t (&words)[kWords]) const {
    uint32_t moved[kRaw];
#pragma unroll
    for (int k = 0; k < kRaw; ++k) moved[k] = raw_[k];
#pragma unroll
    for (int step = kChunk / 2; step > 0; step /= 2) {
#pragma unroll
      for (int k = 0; k < kWords + step; ++k) {
        moved[k] = (skip_ & (4 * step)) != 0 ? moved[k + step] : moved[k];
      }
    }
#pragma unroll
    for (int k = 0; k < kWords; ++k) words[k] = __funnelshift_r(moved[k], moved[k + 1], 8 * skip_);
  }

 private:
  static_assert(kWords % kChunk == 0);
  static constexpr int kRaw = kWords + kChunk;

  __device__ __forceinline__ static Pack<uint32_t, kChunk> load(const std::byte* at) {
    if constexpr (kChunk == 4) {
      const uint4 chunk = __ldg(reinterpret_cast<const uint4*>(at));
      return {{chunk.x, chunk.y, chunk.z, chunk.w}};
    } else {
      const uint2 chunk = __ldg(reinterpret_cast<const uint2*>(at));
      return {{chunk.x, chunk.y}};
    }
  }

  uint32_t raw_[kRaw] = {};
  int skip_ = 0;
};

// Shared memory through which one warp writes a run of bytes, `kWords` words from each lane in
// turn.
template <int kWords>
class WarpWriter {
 public:
  static constexpr int kBytes = 4 * kWords * kWarp;

  // Writes the first `bytes` of the run. Every lane calls it, with the same `to` and `bytes`.
  __device__ __forceinline__ void write(std::byte* to, const uint32_t (&words)[kWords], int bytes) {
    if (kWords == 4 && (misalignment(to, 16) | (bytes % 16)) == 0) {
      if (16 * lane() < bytes) reinterpret_cast<uint4*>(to)[lane()] = chunk(words, 0);
      return;
    }
#pragma unroll
    for (int k = 0; k < kChunks; ++k) chunks_[lane() * kChunks + k] = chunk(words, k);
    __syncwarp();
    const int head = min((16 - misalignment(to, 16)) % 16, bytes);
    const int body = (bytes - head) & ~15;
#pragma unroll
    for (int k = 0; k < kChunks; ++k) {
      const int at = head + 16 * (k * kWarp + lane());
      if (at >= head + body) break;
      const uint32_t* from = reinterpret_cast<const uint32_t*>(chunks_) + at / 4;
      const auto word = [&](int n) { return __funnelshift_r(from[n], from[n + 1], 8 * head); };
      *reinterpret_cast<uint4*>(to + at) = {word(0), word(1), word(2), word(3)};
    }
    // Half of the lanes take the bytes before the aligned part, and half those after it.
    const int at = lane() < 16 ? lane() : head + body + lane() - 16;
    if (at < (lane() < 16 ? head : bytes)) to[at] = reinterpret_cast<const std::byte*>(chunks_)[at];
    __syncwarp();
  }

 private:
  static_assert(kWords % 4 == 0);
  static constexpr int kChunks = kWords / 4;

  __device__ __forceinline__ static uint4 chunk(const uint32_t (&words)[kWords], int k) {
    return {words[4 * k], words[4 * k + 1], words[4 * k + 2], words[4 * k + 3]};
  }

  uint4 chunks_[kChunks * kWarp + 1];
};

// Long enough to keep several loads of each lane in flight.
constexpr int kWarpCopyBytes = 4 * WarpWriter<4>::kBytes;

// One warp copies the first kWarpCopyBytes of `available` bytes.
__device__ __forceinline__ void copy_by_warp(WarpWriter<4>& writer, std::byte* to,
                                             const std::byte* from, int64_t available,
                                             const Bounds& bounds) {
  constexpr int kStep = WarpWriter<4>::kBytes;
  const int bytes = static_cast<int>(min(available, int64_t{kWarpCopyBytes}));
  Window<4> windows[kWarpCopyBytes / kStep];
#pragma unroll
  for (int k = 0; k < kWarpCopyBytes / kStep; ++k) {
    const int first = k * kStep + 16 * lane();
    if (first < bytes) windows[k].fetch(from + first, bounds);
  }
#pragma unroll
  for (int k = 0; k < kWarpCopyBytes / kStep; ++k) {
    if (k * kStep >= bytes) break;
    uint32_t words[4];
    windows[k].read(words);
    writer.write(to + k * kStep, words, min(bytes - k * kStep, kStep));
  }
}

// The word made of bytes a, b, c and d of `words`. The indices must be known when compiling.
template <int kWords>
__device__ __forceinline__ uint32_t pick_bytes(const uint32_t (&words)[kWords], int a, int b, int c,
                                               int d) {
  if (a % 4 == 0 && b == a + 1 && c == a + 2 && d == a + 3) return words[a / 4];
  const auto place = [](int index, int second) { return index % 4 + 4 * second; };
  if (a / 4 == b / 4 && c / 4 == d / 4) {
    return __byte_perm(words[a / 4], words[c / 4],
                       place(a, 0) | place(b, 0) << 4 | place(c, 1) << 8 | place(d, 1) << 12);
  }
  const uint32_t low = __byte_perm(words[a / 4], words[b / 4], place(a, 0) | place(b, 1) << 4);
  const uint32_t high = __byte_perm(words[c / 4], words[d / 4], place(c, 0) | place(d, 1) << 4);
  return __byte_perm(low, high, 0x5410);
}

}  // namespace od::gpu
