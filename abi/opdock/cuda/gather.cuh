// A copy between any two layouts on one CUDA device.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <bit>

#include "../cpp/indexer.hpp"

namespace od {
inline namespace v1 {
namespace cuda {
namespace gathering {

constexpr int kGatherThreads = 256;
constexpr int kGatherEach = 4;

template <class Unit>
__global__ void __launch_bounds__(kGatherThreads)
    gather_units(std::byte* to, const std::byte* from, const __grid_constant__ Indexer<2> at) {
  const uint32_t first = blockIdx.x * (kGatherThreads * kGatherEach) + threadIdx.x;
  Unit values[kGatherEach];
  int64_t targets[kGatherEach];
#pragma unroll
  for (int k = 0; k < kGatherEach; ++k) {
    const auto offsets = at(min(first + k * kGatherThreads, at.count - 1));
    targets[k] = offsets[0];
    values[k] = *reinterpret_cast<const Unit*>(from + offsets[1]);
  }
#pragma unroll
  for (int k = 0; k < kGatherEach; ++k) {
    if (first + k * kGatherThreads < at.count) {
      *reinterpret_cast<Unit*>(to + targets[k]) = values[k];
    }
  }
}

}  // namespace gathering

// Queues a copy of `item` bytes at each position of the walk {to, from}, which is not empty.
inline cudaError_t gather(cudaStream_t stream, void* to, const void* from, Walk<2> walk,
                          int64_t item) {
  using namespace gathering;
  auto* const target = static_cast<std::byte*>(to);
  const auto* const source = static_cast<const std::byte*>(from);
  const int64_t unit = widen_copy(walk, item, to, from);
  if (walk.rank == 1 && walk.axes[0].step == Walk<2>::Offsets{unit, unit}) {
    return cudaMemcpyAsync(target + walk.start[0], source + walk.start[1],
                           walk.axes[0].extent * unit, cudaMemcpyDefault, stream);
  }
  const std::array by_width{gather_units<uint8_t>, gather_units<uint16_t>, gather_units<uint32_t>,
                            gather_units<uint2>, gather_units<uint4>};
  const auto kernel = by_width[std::countr_zero(static_cast<uint64_t>(unit))];
  each_part(walk, [&](const Indexer<2>& part) {
    const uint32_t grid = blocks(part.count, kGatherThreads * kGatherEach);
    kernel<<<grid, kGatherThreads, 0, stream>>>(target, source, part);
  });
  return cudaGetLastError();
}

}  // namespace cuda
}  // namespace v1
}  // namespace od
