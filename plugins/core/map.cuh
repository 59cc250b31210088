// An elementwise kernel over contiguous tensors.
#pragma once

#include <algorithm>

#include "opdock/kit/cuda.cuh"

namespace od::core {

constexpr int kMapThreads = 256;
constexpr int kMapPacks = 4;  // loads that a thread has in flight, of each input

// The widest tensor moves 16 bytes at a time.
template <class... Types>
constexpr int kPackCount = 16 / std::max({sizeof(Types)...});

template <class Function, class Out, int kCount, class... In>
__device__ __forceinline__ gpu::Pack<Out, kCount> map_pack(const gpu::Pack<In, kCount>&... in) {
  gpu::Pack<Out, kCount> out;
#pragma unroll
  for (int k = 0; k < kCount; ++k) out.items[k] = Function()(in.items[k]...);
  return out;
}

template <class Function, class Out, class... In>
__global__ void __launch_bounds__(kMapThreads, 4)
    map_flat(int64_t count, bool aligned, Out* out, const In*... in) {
  constexpr int kCount = kPackCount<Out, In...>;
  constexpr int kPerBlock = kMapThreads * kMapPacks * kCount;
  const int64_t begin = int64_t{blockIdx.x} * kPerBlock;
  if (!aligned || begin + kPerBlock > count) {
    const int left = static_cast<int>(min(count - begin, int64_t{kPerBlock}));
    // In fours, with the loads first: the output may be an input, so a store would hold them up.
    for (int first = threadIdx.x; first < left; first += 4 * kMapThreads) {
      Out results[4];
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        const int at = first + k * kMapThreads;
        if (at < left) results[k] = Function()(in[begin + at]...);
      }
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        if (first + k * kMapThreads < left) out[begin + first + k * kMapThreads] = results[k];
      }
    }
    return;
  }
  gpu::Pack<Out, kCount> results[kMapPacks];
#pragma unroll
  for (int k = 0; k < kMapPacks; ++k) {
    const int at = k * kMapThreads + threadIdx.x;
    results[k] =
        map_pack<Function, Out, kCount>(gpu::Pack<In, kCount>::load(in + begin + at * kCount)...);
  }
#pragma unroll
  for (int k = 0; k < kMapPacks; ++k) {
    results[k].store(out + begin + (k * kMapThreads + threadIdx.x) * kCount);
  }
}

// Queues out[i] = Function()(in[i]...). `out` may be one of the inputs.
template <class Function, class Out, class... In>
void map(Call call, int64_t count, Out* out, const In*... in) {
  constexpr int kCount = kPackCount<Out, In...>;
  const bool aligned = gpu::misalignment(out, kCount * sizeof(Out)) == 0 &&
                       ((gpu::misalignment(in, kCount * sizeof(In)) == 0) && ...);
  gpu::launch(call, map_flat<Function, Out, In...>, blocks(count, kMapThreads * kMapPacks * kCount),
              kMapThreads, count, aligned, out, in...);
}

}  // namespace od::core
