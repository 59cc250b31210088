// The weights of a resize of bytes, as operands for the tensor cores.
//
// A tile is 16 outputs along an axis. Its footprints together are a span of inputs, which is summed
// in steps of 32. A weight's 24 bits are three limbs, and a step has a matrix for each.
#pragma once

#include "common/cuda/matrices.cuh"
#include "image/resize/kernels.hpp"
#include "image/strips.cuh"

namespace od::image {

constexpr int kStepInputs = 32;

struct StepWeights {
  uint4 low[gpu::kWarp], middle[gpu::kWarp], high[gpu::kWarp];  // the last is signed
};

// Down, `first` is a whole number of blocks of 16 rows below that of its strip's first tile.
struct Span {
  int32_t first, end;
};

__device__ __forceinline__ Span joined(Span a, Span b) {
  return {min(a.first, b.first), max(a.end, b.end)};
}

// Of one axis: `steps` for each tile, and then each tile's span.
struct AxisTable {
  int64_t offset;  // in the call's tables
  int32_t tiles, steps;

  [[nodiscard]] int64_t bytes() const {
    return int64_t{tiles} * steps * sizeof(StepWeights) +
           divide_up(tiles * sizeof(Span), 128) * 128;
  }
  __device__ __forceinline__ StepWeights* weights(std::byte* tables, int tile) const {
    return reinterpret_cast<StepWeights*>(tables + offset) + int64_t{tile} * steps;
  }
  __device__ __forceinline__ Span* spans(std::byte* tables) const {
    return reinterpret_cast<Span*>(weights(tables, tiles));
  }
};

// A block of threads makes a strip: `warps` tiles wide, and `strip_tiles` high.
struct TilesJob : Tiling {
  int32_t warps, strip_tiles;
  int32_t row_bytes;    // no strip reads more of a row
  int32_t stages;       // blocks of input rows in shared memory
  int32_t ring_blocks;  // no span down has more
  bool mirrors;
  AxisTable across, down;
  Images x;
  Target y;
  Bounds bounds;  // of x
};

// A warp fills that many steps of a tile.
constexpr int kStepsAtOnce = 2;

// Queues the filling of the tables, which is work for that many warps.
void fill_tables(Call call, const gpu::Jobs<TilesJob>& jobs, int64_t warps, Sampling sampling,
                 std::byte* tables);

}  // namespace od::image
