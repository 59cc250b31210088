// Rows, and interleaved units to planes and back. Each lane moves 16 bytes of every plane.
#include "common/cuda/bytes.cuh"
#include "core/copy/cuda_kinds.cuh"

namespace od::core {
namespace {

using namespace od::gpu;

constexpr int kWarps = 8;
constexpr int kPieceBytes = 16 * kWarp;  // of one plane

struct Planes {
  std::byte* to;
  const std::byte* from;
  Bounds bounds;
  int64_t extent;  // in units
  int64_t plane;   // bytes from one plane to the next
  Indexer<3> pieces;
};

// Where byte `at` of a plane lies among the interleaved bytes.
template <int kUnit, int kPlanes>
__device__ constexpr int interleaved(int plane, int at) {
  return (at / kUnit * kPlanes + plane) * kUnit + at % kUnit;
}
// The reverse, with planes of 16 bytes one after the other.
template <int kUnit, int kPlanes>
__device__ constexpr int planar(int at) {
  return at / kUnit % kPlanes * 16 + at / (kUnit * kPlanes) * kUnit + at % kUnit;
}

__global__ void __launch_bounds__(kWarps* kWarp) copy_rows(const __grid_constant__ Planes job) {
  __shared__ WarpWriter<4> writers[kWarps];
  if (warp_in_grid() >= job.pieces.count) return;
  const auto at = job.pieces(warp_in_grid());
  copy_by_warp(writers[warp_in_block()], job.to + at[0], job.from + at[1], job.extent - at[2],
               job.bounds);
}

template <int kUnit, int kPlanes>
__global__ void __launch_bounds__(kWarps* kWarp) split(const __grid_constant__ Planes job) {
  __shared__ WarpWriter<4> writers[kWarps];
  if (warp_in_grid() >= job.pieces.count) return;
  const auto at = job.pieces(warp_in_grid());
  const int bytes = static_cast<int>(min((job.extent - at[2]) * kUnit, int64_t{kPieceBytes}));
  Window<4 * kPlanes> window;
  if (16 * lane() < bytes) window.fetch(job.from + at[1] + 16 * kPlanes * lane(), job.bounds);
  uint32_t mixed[4 * kPlanes];
  window.read(mixed);
#pragma unroll
  for (int plane = 0; plane < kPlanes; ++plane) {
    uint32_t words[4];
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const auto byte = [&](int n) { return interleaved<kUnit, kPlanes>(plane, 4 * k + n); };
      words[k] = pick_bytes(mixed, byte(0), byte(1), byte(2), byte(3));
    }
    writers[warp_in_block()].write(job.to + at[0] + plane * job.plane, words, bytes);
  }
}

template <int kUnit, int kPlanes>
__global__ void __launch_bounds__(kWarps* kWarp) merge(const __grid_constant__ Planes job) {
  __shared__ WarpWriter<4 * kPlanes> writers[kWarps];
  if (warp_in_grid() >= job.pieces.count) return;
  const auto at = job.pieces(warp_in_grid());
  const int bytes = static_cast<int>(min((job.extent - at[2]) * kUnit, int64_t{kPieceBytes}));
  Window<4> windows[kPlanes];
#pragma unroll
  for (int plane = 0; plane < kPlanes; ++plane) {
    if (16 * lane() >= bytes) break;
    windows[plane].fetch(job.from + at[1] + plane * job.plane + 16 * lane(), job.bounds);
  }
  uint32_t apart[4 * kPlanes];
#pragma unroll
  for (int plane = 0; plane < kPlanes; ++plane) {
    uint32_t words[4];
    windows[plane].read(words);
#pragma unroll
    for (int k = 0; k < 4; ++k) apart[4 * plane + k] = words[k];
  }
  uint32_t mixed[4 * kPlanes];
#pragma unroll
  for (int k = 0; k < 4 * kPlanes; ++k) {
    const auto byte = [&](int n) { return planar<kUnit, kPlanes>(4 * k + n); };
    mixed[k] = pick_bytes(apart, byte(0), byte(1), byte(2), byte(3));
  }
  writers[warp_in_block()].write(job.to + at[0], mixed, bytes * kPlanes);
}

}  // namespace

void copy_planes(Call call, const CopyPlan& plan) {
  const bool splits = plan.kind == CopyPlan::Kind::kSplit;
  auto* kernel = copy_rows;
  int64_t length = kWarpCopyBytes;
  with_constant<2, 3, 4>(plan.across.extent, [&](auto planes) {
    with_constant<1, 2, 4, 8>(plan.unit, [&](auto unit) {
      constexpr int kUnit = decltype(unit)::value;
      constexpr int kPlanes = decltype(planes)::value;
      kernel = splits ? split<kUnit, kPlanes> : merge<kUnit, kPlanes>;
      length = kPieceBytes / kUnit;
    });
  });
  each_part(pieces_of<1>(plan, {length}), [&](const Indexer<3>& pieces) {
    launch(call, kernel, blocks(pieces.count, kWarps), kWarps * kWarp,
           Planes{plan.to, plan.from, plan.bounds, plan.along.extent,
                  plan.across.step[splits ? 0 : 1], pieces});
  });
}

}  // namespace od::core
