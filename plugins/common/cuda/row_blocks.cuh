// Sixteen rows in shared memory, through which a block of four warps reads and writes the tiles of
// matrices.cuh. The rows may start at any address.
//
// The L2 cache limits these kernels by its requests, not by its bytes. So eight threads take each
// row, and with each instruction they move one aligned line of 128 bytes.
#pragma once

#include "common/cuda/matrices.cuh"

namespace od::gpu {

constexpr int kRowThreads = 8;
constexpr int kBlockThreads = kTileSide * kRowThreads, kBlockWarps = kBlockThreads / kWarp;
constexpr int kLineBytes = 16 * kRowThreads;

// The row that the thread moves, and its place among those that do.
__device__ __forceinline__ int own_row() { return static_cast<int>(threadIdx.x / kRowThreads); }
__device__ __forceinline__ int place_in_row() {
  return static_cast<int>(threadIdx.x % kRowThreads);
}

// An odd number of chunks, so that rows start in different banks.
OD_SHARED constexpr int pitch_for(int bytes) { return ((bytes + 15) / 16 | 1) * 16; }

// Until the thread's own fetches have arrived.
__device__ __forceinline__ void await_fetches() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// Whether a fetch of `bytes` from a row between these two could pass the bounds.
__device__ __forceinline__ bool is_near_bounds(const std::byte* top, const std::byte* bottom,
                                               int bytes, const Bounds& bounds) {
  return (top < bottom ? top : bottom) - bounds.low < 15 ||
         bounds.high - (top < bottom ? bottom : top) < bytes + 15;
}

// Bytes in shared memory that start anywhere in a word.
class ShiftedWords {
 public:
  __device__ __forceinline__ ShiftedWords(const void* aligned, uint32_t skip)
      : words_(static_cast<const uint32_t*>(aligned) + skip / 4), shift_(8 * skip) {}

  __device__ __forceinline__ uint32_t operator[](int index) const {
    return __funnelshift_r(words_[index], words_[index + 1], shift_);
  }
  __device__ __forceinline__ void advance(int words) { words_ += words; }

 private:
  const uint32_t* words_;
  uint32_t shift_;
};

// A row keeps the misalignment of its source, and so arrives without passing through registers.
class InputBlock {
 public:
  // For rows of up to `bytes`. Whatever else the block holds is any bytes.
  OD_SHARED static constexpr int size_for(int bytes) { return kTileSide * (pitch(bytes) + 4); }

  __device__ __forceinline__ InputBlock(std::byte* memory, int bytes)
      : memory_(memory), pitch_(pitch(bytes)) {}

  // Which of the 16 rows the thread fetches.
  __device__ __forceinline__ static int line() { return woven(own_row() % 8, own_row() / 8); }

  // Takes up to 15 bytes more on either side, but with `is_careful` none beyond the bounds. The
  // first kTogether lines need no loop.
  template <int kTogether>
  __device__ __forceinline__ void fetch(const std::byte* from, int bytes, bool is_careful,
                                        const Bounds& bounds) const {
    const int start = own_row() * pitch_ + misalignment(from, 16);
    if (place_in_row() == 0) starts()[own_row()] = start;
    int at = 16 * place_in_row() - misalignment(from, kLineBytes);
    std::byte* to = memory_ + start + at;
    from += at;
    if (is_careful) [[unlikely]] {
#pragma unroll 1
      for (; at < bytes; at += kLineBytes, to += kLineBytes, from += kLineBytes) {
        if (at > -16) copy_within(to, from, bounds);
      }
      return;
    }
#pragma unroll
    for (int k = 0; k < kTogether * kLineBytes; k += kLineBytes)
      copy_if((k > 0 || at > -16) && at + k < bytes, to + k, from + k);
    if (bytes + kLineBytes <= kTogether * kLineBytes) return;
#pragma unroll 1
    for (int k = kTogether * kLineBytes; k < bytes + kLineBytes; k += 2 * kLineBytes) {
      copy_if(at + k < bytes, to + k, from + k);
      copy_if(at + k + kLineBytes < bytes, to + k + kLineBytes, from + k + kLineBytes);
    }
  }

  // In the place of a fetch: leaves the row as it is, or clears it.
  __device__ __forceinline__ void skip() const {
    if (place_in_row() == 0) starts()[own_row()] = own_row() * pitch_;
  }
  __device__ __forceinline__ void clear() const {
    skip();
#pragma unroll 1
    for (int at = 16 * place_in_row(); at < pitch_; at += kLineBytes)
      *reinterpret_cast<uint4*>(memory_ + own_row() * pitch_ + at) = {};
  }

  // The row that the thread has fetched.
  __device__ __forceinline__ std::byte* fetched() const { return memory_ + starts()[own_row()]; }

  // Any of the 16 rows, once a barrier has followed the fetches.
  __device__ __forceinline__ const uint8_t* bytes_of(int line) const {
    return reinterpret_cast<const uint8_t*>(memory_) +
           starts()[line / 2 % 2 * 8 + line / 4 * 2 + line % 2];
  }

  // Row woven(group(), half), from that byte on.
  __device__ __forceinline__ ShiftedWords row(int half, int first) const {
    return {memory_, starts()[8 * half + group()] + first};
  }

 private:
  OD_SHARED static constexpr int pitch(int bytes) { return pitch_for(bytes + 15); }

  __device__ __forceinline__ uint32_t* starts() const {
    return reinterpret_cast<uint32_t*>(memory_ + kTileSide * pitch_);
  }

  __device__ __forceinline__ static void copy_if(bool is_wanted, std::byte* to,
                                                 const std::byte* from) {
#if __CUDA_ARCH__ >= 800
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %0, 0; @p cp.async.cg.shared.global [%1], [%2], 16; }" ::
            "r"(int{is_wanted}),
        "r"(static_cast<uint32_t>(__cvta_generic_to_shared(to))), "l"(from));
#else
    if (is_wanted) *reinterpret_cast<uint4*>(to) = __ldg(reinterpret_cast<const uint4*>(from));
#endif
  }

  __device__ __forceinline__ static void copy_within(std::byte* to, const std::byte* from,
                                                     const Bounds& bounds) {
    if (from >= bounds.low && from + 16 <= bounds.high) return copy_if(true, to, from);
#pragma unroll 1
    for (int k = 0; k < 16; ++k) {
      if (from + k >= bounds.low && from + k < bounds.high) to[k] = from[k];
    }
  }

  std::byte* memory_;
  int pitch_;
};

template <int kBytes>
class OutputBlock {
 public:
  // Into row group() + 8 * half.
  __device__ __forceinline__ void put(int half, int index, uint32_t word) {
    reinterpret_cast<uint32_t*>(chunks_[8 * half + group()])[index] = word;
  }

  __device__ __forceinline__ const uint8_t* row(int y) const {
    return reinterpret_cast<const uint8_t*>(chunks_[y]);
  }

  // Writes the first `bytes` of own_row(). A barrier lies between this and `put`.
  __device__ __forceinline__ void write(std::byte* to, int bytes) const {
    __builtin_assume(__isGlobal(to));
    const uint8_t* const from = row(own_row());
    const int first = 16 * place_in_row() - misalignment(to, kLineBytes);
    const auto each_chunk = [&](const auto& chunk_at) {
#pragma unroll
      for (int ahead = 0; ahead < kBytes + kLineBytes - 16; ahead += kLineBytes) {
        if ((ahead > 0 || first >= 0) && first + ahead + 16 <= bytes)
          *reinterpret_cast<uint4*>(to + first + ahead) = chunk_at(ahead);
      }
    };
    if (((first | bytes) & 15) == 0) {
      return each_chunk(
          [&](int ahead) { return *reinterpret_cast<const uint4*>(from + first + ahead); });
    }
    const ShiftedWords words(from + (first & ~3), first & 3);
    each_chunk([&](int ahead) {
      const int k = ahead / 4;
      return uint4{words[k], words[k + 1], words[k + 2], words[k + 3]};
    });
    const int head = min(first & 15, bytes), tail = head + ((bytes - head) & ~15);
#pragma unroll
    for (int k = 0; k < 16; k += kRowThreads) {
      const int at = k + place_in_row();
      if (at < head) to[at] = std::byte{from[at]};
      if (tail + at < bytes) to[tail + at] = std::byte{from[tail + at]};
    }
  }

 private:
  uint4 chunks_[kTileSide][pitch_for(kBytes + 4) / 16];  // a shifted word reads one further
};

}  // namespace od::gpu
