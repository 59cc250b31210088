// A Walk for GPU kernels: from a thread's position to its byte offsets, without a division. A
// shader can declare the same members, in the std430 layout.
#pragma once

#include <bit>
#include <cstdint>

#include "walk.hpp"

#ifdef __CUDACC__
#define OD_HOST_DEVICE __host__ __device__
#else
#define OD_HOST_DEVICE
#endif

namespace od {
inline namespace v1 {

// The number of blocks that cover `count` items.
constexpr uint32_t blocks(int64_t count, int64_t per_block) {
  return static_cast<uint32_t>((count + per_block - 1) / per_block);
}

// Divides numbers below 2^31 by a constant, with a multiplication and a shift.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(uint32_t divisor)
      : divisor_(divisor),
        shift_(static_cast<uint32_t>(std::bit_width(divisor - 1))),
        magic_(static_cast<uint32_t>((((uint64_t{1} << shift_) - divisor) << 32) / divisor + 1)) {}

  [[nodiscard]] OD_HOST_DEVICE uint32_t value() const { return divisor_; }

#ifdef __CUDACC__
  // Leaves the quotient in `number`, and returns the remainder.
  __device__ uint32_t split(uint32_t& number) const {
    const uint32_t whole = number;
    number = (__umulhi(whole, magic_) + whole) >> shift_;
    return whole - number * divisor_;
  }
#endif

 private:
  uint32_t divisor_ = 1;
  uint32_t shift_ = 0;
  [[maybe_unused]] uint32_t magic_ = 1;
};

// Pass it to a CUDA kernel as `const __grid_constant__`.
template <size_t N>
struct Indexer {
  struct Offsets {
    int64_t bytes[N];
    OD_HOST_DEVICE int64_t& operator[](size_t tensor) { return bytes[tensor]; }
    OD_HOST_DEVICE int64_t operator[](size_t tensor) const { return bytes[tensor]; }
  };

  uint32_t count;  // of positions
  int rank;
  Offsets start;
  Divisor extents[OD_MAX_RANK + 1];
  Offsets steps[OD_MAX_RANK + 1];

  explicit Indexer(const Walk<N>& walk)
      : count(static_cast<uint32_t>(walk.positions())), rank(walk.rank), start{}, steps{} {
    for (size_t t = 0; t < N; ++t) start[t] = walk.start[t];
    for (int at = 0; at < rank; ++at) {
      extents[at] = Divisor(static_cast<uint32_t>(walk.axes[at].extent));
      for (size_t t = 0; t < N; ++t) steps[at][t] = walk.axes[at].step[t];
    }
  }

#ifdef __CUDACC__
  __device__ Offsets operator()(uint32_t position) const {
    Offsets offsets = start;
#pragma unroll
    for (int at = 0; at <= OD_MAX_RANK; ++at) {
      const bool last = at + 1 >= rank;
      const uint32_t index = last ? position : extents[at].split(position);
#pragma unroll
      for (size_t t = 0; t < N; ++t) offsets[t] += index * steps[at][t];
      if (last) break;
    }
    return offsets;
  }
#endif
};

// Calls launch(indexer) for parts that together cover a walk that is not empty. A part has at most
// `limit` positions, so that kernels count in 32 bits.
template <size_t N, class Launch>
void each_part(const Walk<N>& walk, const Launch& launch, int64_t limit = int64_t{1} << 30) {
  if (walk.positions() <= limit) {
    launch(Indexer<N>(walk));
    return;
  }
  int outer = walk.rank - 1;
  while (walk.axes[outer].extent == 1) --outer;
  const auto axis = walk.axes[outer];
  const int64_t piece = std::max<int64_t>(1, limit / (walk.positions() / axis.extent));
  for (int64_t first = 0; first < axis.extent; first += piece) {
    Walk<N> part = walk;
    part.axes[outer].extent = std::min(piece, axis.extent - first);
    for (size_t t = 0; t < N; ++t) part.start[t] += first * axis.step[t];
    each_part(part, launch, limit);
  }
}

}  // namespace v1
}  // namespace od
