// For CUDA kernels that are written by hand: checked launches on the call's stream, and wide loads.
#pragma once

#include <cuda_runtime.h>

#include <bit>
#include <opdock/cpp/indexer.hpp>
#include <tuple>

#include "opdock/kit/shared.hpp"

namespace od::gpu {

constexpr int kWarp = 32;

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  (void)cudaGetLastError();
  fail(OD_ERROR_DEVICE, "CUDA failed to queue the kernel: ", cudaGetErrorString(status));
}

// Queues a kernel on the call's stream, with that much dynamic shared memory for each block.
template <class... Params, class... Args>
void launch_sharing(Call call, void (*kernel)(Params...), uint32_t blocks, uint32_t threads,
                    size_t shared_bytes, const Args&... args) {
  kernel<<<blocks, threads, shared_bytes, call.stream<cudaStream_t>()>>>(args...);
  check(cudaGetLastError());
}

template <class... Params, class... Args>
void launch(Call call, void (*kernel)(Params...), uint32_t blocks, uint32_t threads,
            const Args&... args) {
  launch_sharing(call, kernel, blocks, threads, 0, args...);
}

__device__ __forceinline__ int lane() { return static_cast<int>(threadIdx.x % kWarp); }
__device__ __forceinline__ int warp_in_block() { return static_cast<int>(threadIdx.x / kWarp); }
__device__ __forceinline__ uint32_t warp_in_grid() {
  return blockIdx.x * (blockDim.x / kWarp) + warp_in_block();
}

__device__ __forceinline__ std::byte* dynamic_shared() {
  extern __shared__ uint4 memory[];
  return reinterpret_cast<std::byte*>(memory);
}

// The address's distance from the multiple of `alignment` below it.
__host__ __device__ __forceinline__ int misalignment(const void* address, int alignment) {
  return static_cast<int>(reinterpret_cast<uintptr_t>(address) % alignment);
}

// `kCount` elements that move in one aligned load or store. They move as plain words: the compiler
// would otherwise split the access, or take narrow elements through local memory.
template <class T, int kCount>
struct Pack {
  static constexpr int kBytes = sizeof(T) * kCount;
  using Words = std::tuple_element_t<std::countr_zero(unsigned{kBytes}),
                                     std::tuple<uint8_t, uint16_t, uint32_t, uint2, uint4>>;

  __device__ __forceinline__ static Pack load(const void* from) {
    const Words words = *static_cast<const Words*>(from);
    Pack pack;
    memcpy(pack.items, &words, kBytes);
    return pack;
  }

  __device__ __forceinline__ void store(void* to) const {
    Words words;
    memcpy(&words, items, kBytes);
    *static_cast<Words*>(to) = words;
  }

  T items[kCount];
};

}  // namespace od::gpu
