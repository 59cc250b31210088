#include "core/arithmetic/kernels.hpp"
#include "core/map.cuh"

namespace od::core {
namespace {

using namespace od::gpu;

struct Operands {
  std::byte* y;
  const std::byte* a;
  const std::byte* b;
  bool repeats_a, repeats_b;  // one element stands for a whole pack
  Indexer<3> packs;
};

template <class T, int kCount>
__device__ __forceinline__ Pack<T, kCount> load_pack(const std::byte* from, bool repeats) {
  if (!repeats) return Pack<T, kCount>::load(from);
  Pack<T, kCount> pack;
#pragma unroll
  for (int k = 0; k < kCount; ++k) pack.items[k] = *reinterpret_cast<const T*>(from);
  return pack;
}

template <class Function, class T, int kCount>
__global__ void __launch_bounds__(kMapThreads) combine(const __grid_constant__ Operands job) {
  const uint32_t first = blockIdx.x * (kMapThreads * kMapPacks) + threadIdx.x;
  Pack<T, kCount> results[kMapPacks];
  int64_t targets[kMapPacks];
#pragma unroll
  for (int k = 0; k < kMapPacks; ++k) {
    if (first + k * kMapThreads >= job.packs.count) continue;
    const auto at = job.packs(first + k * kMapThreads);
    targets[k] = at[0];
    results[k] = map_pack<Function, T, kCount>(
        load_pack<T, kCount>(job.a + at[1], kCount > 1 && job.repeats_a),
        load_pack<T, kCount>(job.b + at[2], kCount > 1 && job.repeats_b));
  }
#pragma unroll
  for (int k = 0; k < kMapPacks; ++k) {
    if (first + k * kMapThreads >= job.packs.count) continue;
    results[k].store(job.y + targets[k]);
  }
}

// Whether each tensor is, along the innermost axis, constant or whole aligned packs of 16 bytes.
bool fits_packs(const Walk<3>& walk, const std::array<View, 3>& tensors) {
  const int64_t item = tensors[0].item_size();
  int64_t bits = walk.axes[0].extent * item;
  for (size_t t = 0; t < 3; ++t) {
    if (walk.axes[0].step[t] == 0) continue;
    if (walk.axes[0].step[t] != item) return false;
    bits |= misalignment(tensors[t].data() + walk.start[t], 16);
    for (int at = 1; at < walk.rank; ++at) bits |= walk.axes[at].step[t];
  }
  return bits % 16 == 0;
}

template <class Function, class T>
void queue(Call call, const std::array<View, 3>& tensors) {
  constexpr int64_t kItem = sizeof(T);
  constexpr int kCount = kPackCount<T>;
  Walk<3> walk(tensors);
  Walk<3>::Axis& inner = walk.axes[0];
  if (walk.rank == 1 && inner.step == Walk<3>::Offsets{kItem, kItem, kItem}) {
    const auto first = [&](size_t t) {
      return reinterpret_cast<T*>(tensors[t].data() + walk.start[t]);
    };
    map<Function, T, T, T>(call, inner.extent, first(0), first(1), first(2));
    return;
  }
  auto* kernel = combine<Function, T, 1>;
  if (fits_packs(walk, tensors)) {
    kernel = combine<Function, T, kCount>;
    inner.extent /= kCount;
    for (int64_t& step : inner.step) step *= kCount;
  }
  each_part(walk, [&](const Indexer<3>& packs) {
    launch(call, kernel, blocks(packs.count, kMapThreads * kMapPacks), kMapThreads,
           Operands{tensors[0].data(), tensors[1].data(), tensors[2].data(), inner.step[1] == 0,
                    inner.step[2] == 0, packs});
  });
}

}  // namespace

void arithmetic_cuda(Call call, Operation operation, View y, View a, View b) {
  with_arithmetic(operation, y.dtype(), [&]<class Function, class T>(Function, T) {
    queue<Function, T>(call, {y, a, b});
  });
}

}  // namespace od::core
