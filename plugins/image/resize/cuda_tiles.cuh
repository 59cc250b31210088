// The two passes of a resize on the tensor cores, for a warp that makes tiles of 16x16 pixels.
#pragma once

#include "common/cuda/bytes.cuh"
#include "common/cuda/row_blocks.cuh"
#include "image/resize/cuda_weights.cuh"

namespace od::image::tile_sums {

using namespace od::gpu;

template <int kChannels>
using ResizedBlock = OutputBlock<kBlockWarps * kTileSide * kChannels>;

// A block between the passes. For each channel and half of the columns, a lane has four rows.
template <int kChannels>
struct Cells {
  uint32_t of[kChannels][2][kWarp];
};

// The lane's weights of a step.
struct Limbs {
  __device__ __forceinline__ void load(const StepWeights& step) {
    low = __ldg(&step.low[lane()]);
    middle = __ldg(&step.middle[lane()]);
    high = __ldg(&step.high[lane()]);
  }

  uint4 low{}, middle{}, high{};
};

// The weights of a tile that takes that many inputs.
struct TileWeights {
  const StepWeights* steps;
  int inputs;
};

// Of one channel.
class TileSums {
 public:
  // bytes_at(k) is the lane's word of the k-th 16 places.
  template <int kSteps, class BytesAt>
  __device__ __forceinline__ void add(int half, const Limbs (&limbs)[kSteps],
                                      const BytesAt& bytes_at) {
    Sums middle{}, high{};
#pragma unroll
    for (int k = 0; k < kSteps; ++k) {
      const uint32_t first = bytes_at(2 * k), second = bytes_at(2 * k + 1);
      multiply_add<int8_t>(high, limbs[k].high, first, second);
      multiply_add(middle, limbs[k].middle, first, second);
      multiply_add(sums_[half], limbs[k].low, first, second);
    }
#pragma unroll
    for (int k = 0; k < 4; ++k) sums_[half].at[k] += (high.at[k] * 256U + middle.at[k]) * 256U;
  }

  // As result_at, rounded but not yet held to a byte.
  __device__ __forceinline__ int32_t at(int half, int k) const {
    return result_at(sums_, half, k) >> FixedPoint::kBits;
  }

 private:
  static constexpr Sums kStart{
      {FixedPoint::kStart, FixedPoint::kStart, FixedPoint::kStart, FixedPoint::kStart}};
  Sums sums_[2] = {kStart, kStart};
};

// Weights come from the L2 cache, which is slow to answer. So the next two steps wait in registers.
class WeightQueue {
 public:
  __device__ __forceinline__ explicit WeightQueue(TileWeights tile) { start(tile); }
  __device__ __forceinline__ WeightQueue(TileWeights tile, const Limbs& first) : even_(first) {
    if (tile.inputs > kStepInputs) odd_.load(tile.steps[1]);
  }

  __device__ __forceinline__ void start(TileWeights tile) {
    even_.load(tile.steps[0]);
    if (tile.inputs > kStepInputs) odd_.load(tile.steps[1]);
  }

  // Calls add(limbs) for the steps of the tile that was started, one or two at a time. With
  // kRepeats, it starts that tile again.
  template <bool kRepeats, class Add>
  __device__ __forceinline__ void each_step(const TileWeights& tile, const Add& add) {
    using One = Limbs[1];
    using Two = Limbs[2];
    if (tile.inputs <= kStepInputs) return add(One{even_});
    if (tile.inputs <= 2 * kStepInputs) return add(Two{even_, odd_});
    TileWeights rest = tile;
    const auto take = [&](Limbs& limbs) {
      add(One{limbs});
      if (rest.inputs > 2 * kStepInputs) limbs.load(rest.steps[2]);
      ++rest.steps;
      return (rest.inputs -= kStepInputs) > 0;
    };
#pragma unroll 1
    while (take(even_) && take(odd_)) {
    }
    if (kRepeats) start(tile);
  }

 private:
  Limbs even_, odd_;
};

// The warp's tile starts at byte `first` of the block's rows.
template <int kChannels>
__device__ __forceinline__ void sum_across(Cells<kChannels>& cells, const InputBlock& block,
                                           int first, TileWeights tile, WeightQueue& queue) {
  ShiftedWords rows[2] = {block.row(0, first + 4 * kChannels * member()),
                          block.row(1, first + 4 * kChannels * member())};
  TileSums sums[kChannels];
  queue.each_step<true>(tile, [&]<int kSteps>(const Limbs(&limbs)[kSteps]) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
#pragma unroll
      for (int c = 0; c < kChannels; ++c) {
        sums[c].add(half, limbs, [&](int part) {
          uint32_t words[kChannels];
#pragma unroll
          for (int k = 0; k < kChannels; ++k) words[k] = rows[half][4 * kChannels * part + k];
          return pick_channel(words, c);
        });
      }
      rows[half].advance(8 * kChannels * kSteps);
    }
  });
#pragma unroll
  for (int c = 0; c < kChannels; ++c) {
    const auto word = [&](int half) {
      return saturate_bytes(sums[c].at(half, 0), sums[c].at(half, 1), sums[c].at(half, 2),
                            sums[c].at(half, 3));
    };
    cells.of[c][0][lane()] = word(0);
    cells.of[c][1][lane()] = word(1);
  }
}

// The last blocks that a warp has resized across.
template <int kChannels>
struct Ring {
  Cells<kChannels>* cells;
  int size;
  int head = 0;  // the slot of the next

  __device__ __forceinline__ int after(int slot) const { return slot + 1 == size ? 0 : slot + 1; }
};

// Of the ring's last rows. If those are an odd number of blocks, the one after gets no weight.
template <int kChannels>
__device__ __forceinline__ void sum_down(ResizedBlock<kChannels>& output,
                                         const Ring<kChannels>& ring, TileWeights tile,
                                         const Limbs& first) {
  WeightQueue queue(tile, first);
  int slot = ring.head - static_cast<int>((tile.inputs + kTileSide - 1U) / kTileSide);
  if (slot < 0) slot += ring.size;
  TileSums sums[kChannels];
  queue.each_step<false>(tile, [&]<int kSteps>(const Limbs(&limbs)[kSteps]) {
    const Cells<kChannels>* blocks[2 * kSteps];
#pragma unroll
    for (int k = 0; k < 2 * kSteps; ++k, slot = ring.after(slot)) blocks[k] = &ring.cells[slot];
#pragma unroll
    for (int c = 0; c < kChannels; ++c) {
#pragma unroll
      for (int half = 0; half < 2; ++half)
        sums[c].add(half, limbs, [&](int part) { return blocks[part]->of[c][half][lane()]; });
    }
  });
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const auto element = [&](int at) { return sums[at % kChannels].at(half, at / kChannels); };
#pragma unroll
    for (int k = 0; k < kChannels; ++k) {
      output.put(half, kChannels * (4 * warp_in_block() + member()) + k,
                 saturate_bytes(element(4 * k), element(4 * k + 1), element(4 * k + 2),
                                element(4 * k + 3)));
    }
  }
}

}  // namespace od::image::tile_sums
