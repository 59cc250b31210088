// Wide loads and stores at any address. A GPU faults on a misaligned access and is slow by the
// byte, and rows of odd width are never aligned: so these move aligned words, and shift.
#pragma once

#include "opdock/kit/cuda.cuh"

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

// Asks for a line of 128 bytes to be brought into the L2 cache. Any address will do.
__device__ __forceinline__ void prefetch(const std::byte* at) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(at));
}

// `kWords` words from any address, read in aligned chunks of `kChunk` words (2 or 4). Fetching and
// reading are apart, so that other work can hide the wait between them.
template <int kWords, int kChunk = 4>
class Window {
 public:
  __device__ __forceinline__ void fetch(const std::byte* at, const Bounds& bounds) {
    at = align(at);
    if (at >= bounds.low && at + 4 * kRaw <= bounds.high) {
#pragma unroll
      for (int word = 0; word < kRaw; word += kChunk) {
        if (word < kWords || skip_ != 0) load(word, at);
      }
    } else {
#pragma unroll
      for (int k = 0; k < kRaw; ++k) {
        raw_[k] = edge::load_word_within(at + 4 * k, bounds.low, bounds.high);
      }
    }
  }

  // The same without a branch, for a loop's body. It loads chunk k only where `wanted[k]` is set,
  // and leaves the others as they were. Chunk k lies within `kChunk` words of word k * kChunk.
  template <int kChunks>
  __device__ __forceinline__ void fetch_some(const std::byte* at, const bool (&wanted)[kChunks]) {
    static_assert(kChunks * kChunk == kRaw);
    at = align(at);
#pragma unroll
    for (int k = 0; k < kChunks; ++k) {
      if (wanted[k]) load(k * kChunk, at);
    }
  }

  __device__ __forceinline__ void read(uint32_t (&words)[kWords]) const {
    uint32_t by_pair[kWords + 2];
#pragma unroll
    for (int k = 0; k < kWords + 2; ++k) {
      by_pair[k] = kChunk == 4 ? pick((skip_ & 8) != 0, raw_[(k + 2) % kRaw], raw_[k]) : raw_[k];
    }
    uint32_t by_word[kWords + 1];
#pragma unroll
    for (int k = 0; k <= kWords; ++k)
      by_word[k] = pick((skip_ & 4) != 0, by_pair[k + 1], by_pair[k]);
#pragma unroll
    for (int k = 0; k < kWords; ++k)
      words[k] = __funnelshift_r(by_word[k], by_word[k + 1], 8 * skip_);
  }

 private:
  static_assert(kWords % kChunk == 0);
  static constexpr int kRaw = kWords + kChunk;

  // By value: a choice between two elements in place would become an index, and move the array
  // from registers to local memory.
  __device__ __forceinline__ static uint32_t pick(bool first, uint32_t a, uint32_t b) {
    return first ? a : b;
  }

  __device__ __forceinline__ const std::byte* align(const std::byte* at) {
    skip_ = misalignment(at, 4 * kChunk);
    return reinterpret_cast<const std::byte*>(reinterpret_cast<uintptr_t>(at) &
                                              ~uintptr_t{4 * kChunk - 1});
  }

  __device__ __forceinline__ void load(int word, const std::byte* base) {
    using Chunk = std::conditional_t<kChunk == 4, uint4, uint2>;
    const Chunk chunk = __ldg(reinterpret_cast<const Chunk*>(base + 4 * word));
    raw_[word] = chunk.x;
    raw_[word + 1] = chunk.y;
    if constexpr (kChunk == 4) {
      raw_[word + 2] = chunk.z;
      raw_[word + 3] = chunk.w;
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
    __builtin_assume(__isGlobal(to));
    if (kWords == 4 && ((misalignment(to, 16) | bytes) & 15) == 0) {
      if (16 * lane() < bytes) reinterpret_cast<uint4*>(to)[lane()] = chunk(words, 0);
      return;
    }
#pragma unroll
    for (int k = 0; k < kChunks; ++k) chunks_[lane() * kChunks + k] = chunk(words, k);
    __syncwarp();
    const uint32_t head = min(-misalignment(to, 16) & 15, bytes);
    const uint32_t tail = head + ((bytes - head) & ~15U);
#pragma unroll
    for (int k = 0; k < kChunks; ++k) {
      const uint32_t at = head + 16 * (k * kWarp + lane());
      const uint32_t* from = reinterpret_cast<const uint32_t*>(chunks_) + at / 4;
      const auto word = [&](int n) { return __funnelshift_r(from[n], from[n + 1], 8 * head); };
      const uint4 moved{word(0), word(1), word(2), word(3)};
      if (at < tail) *reinterpret_cast<uint4*>(to + at) = moved;
    }
    // Half of the lanes take the bytes before the aligned part, and half those after it.
    const uint32_t at = lane() < 16 ? lane() : tail + lane() - 16;
    if (at < (lane() < 16 ? head : bytes)) to[at] = reinterpret_cast<const std::byte*>(chunks_)[at];
    __syncwarp();
  }

  // The same memory, for shorter runs.
  template <int kFewer>
  __device__ __forceinline__ WarpWriter<kFewer>& as() {
    static_assert(kFewer <= kWords);
    return *reinterpret_cast<WarpWriter<kFewer>*>(this);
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

// The word of four numbers, each held to 0 to 255.
__device__ __forceinline__ uint32_t saturate_bytes(int32_t a, int32_t b, int32_t c, int32_t d) {
  uint32_t word = 0;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(d), "r"(c));
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(b), "r"(a));
  return word;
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
  if (a / 4 == b / 4 || b / 4 == c / 4) {
    const uint32_t three = __byte_perm(
        words[a / 4], words[c / 4], place(a, 0) | place(b, b / 4 != a / 4) << 4 | place(c, 1) << 8);
    return __byte_perm(three, words[d / 4], 0x210 | place(d, 1) << 12);
  }
  const uint32_t low = __byte_perm(words[a / 4], words[b / 4], place(a, 0) | place(b, 1) << 4);
  if (c / 4 == d / 4) {
    return __byte_perm(low, words[c / 4], 0x10 | place(c, 1) << 8 | place(d, 1) << 12);
  }
  const uint32_t high = __byte_perm(words[c / 4], words[d / 4], place(c, 0) | place(d, 1) << 4);
  return __byte_perm(low, high, 0x5410);
}

// The word of one channel of four pixels. The three of RGB share two of their five steps.
template <int kChannels>
__device__ __forceinline__ uint32_t pick_channel(const uint32_t (&words)[kChannels], int channel) {
  if constexpr (kChannels == 3) {
    const uint32_t early = __byte_perm(words[0], words[1], 0x5241);  // two greens and two blues
    const uint32_t late = __byte_perm(words[1], words[2], 0x6352);   // two reds and two greens
    if (channel == 0) return __byte_perm(words[0], late, 0x5430);
    return channel == 1 ? __byte_perm(early, late, 0x7610) : __byte_perm(early, words[2], 0x7432);
  } else {
    return pick_bytes(words, channel, channel + kChannels, channel + 2 * kChannels,
                      channel + 3 * kChannels);
  }
}

}  // namespace od::gpu
