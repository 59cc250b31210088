// Transposes through shared memory, a square tile to a block, so that both sides coalesce.
#include "common/cuda/bytes.cuh"
#include "core/copy/cuda_kinds.cuh"

namespace od::core {
namespace {

using namespace od::gpu;

constexpr int kThreads = 256;

struct Tiles {
  std::byte* to;
  const std::byte* from;
  Bounds bounds;
  int64_t rows, columns;  // of the source
  int64_t to_pitch, from_pitch;
  Indexer<4> tiles;
};

struct Tile {
  std::byte* to;
  const std::byte* from;
  int rows, columns;

  __device__ Tile(const Tiles& job, int64_t side) {
    const auto at = job.tiles(blockIdx.x);
    to = job.to + at[0];
    from = job.from + at[1];
    rows = static_cast<int>(min(job.rows - at[2], side));
    columns = static_cast<int>(min(job.columns - at[3], side));
  }
};

// For units of `kWords` aligned words.
template <class Word, int kWords, int kSide>
__global__ void __launch_bounds__(kThreads) transpose_words(const __grid_constant__ Tiles job) {
  constexpr int kLine = kSide * kWords;
  constexpr int kEach = kSide * kLine / kThreads;
  __shared__ Word held[kSide][kLine + kWords];
  const Tile tile(job, kSide);
  Word loaded[kEach];
#pragma unroll
  for (int k = 0; k < kEach; ++k) {
    const int row = (k * kThreads + threadIdx.x) / kLine;
    const int word = (k * kThreads + threadIdx.x) % kLine;
    if (row < tile.rows && word < tile.columns * kWords) {
      loaded[k] = __ldg(reinterpret_cast<const Word*>(tile.from + row * job.from_pitch) + word);
    }
  }
#pragma unroll
  for (int k = 0; k < kEach; ++k) {
    held[(k * kThreads + threadIdx.x) / kLine][(k * kThreads + threadIdx.x) % kLine] = loaded[k];
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < kEach; ++k) {
    const int column = (k * kThreads + threadIdx.x) / kLine;
    const int word = (k * kThreads + threadIdx.x) % kLine;
    if (column < tile.columns && word < tile.rows * kWords) {
      reinterpret_cast<Word*>(tile.to + column * job.to_pitch)[word] =
          held[word / kWords][column * kWords + word % kWords];
    }
  }
}

// For units of any alignment. Both sides still move in aligned words.
template <int kUnit, int kSide>
__global__ void __launch_bounds__(kThreads) transpose_bytes(const __grid_constant__ Tiles job) {
  constexpr int kChunks = kSide * kUnit / 16;
  constexpr int kWords = 4 * kChunks;
  constexpr int kLoads = (kSide * kChunks + kThreads - 1) / kThreads;
  __shared__ uint32_t held[kSide * (kWords + 1) + kSide / kWarp];
  // Padded so that lanes which read a few rows apart use different banks.
  const auto line = [&](unsigned row) { return held + row * (kWords + 1) + row / kWarp; };
  const Tile tile(job, kSide);

  Window<4> windows[kLoads];
#pragma unroll
  for (int k = 0; k < kLoads; ++k) {
    const int row = (k * kThreads + threadIdx.x) / kChunks;
    const int first = (k * kThreads + threadIdx.x) % kChunks * 16;
    if (row < tile.rows && first < tile.columns * kUnit) {
      windows[k].fetch(tile.from + row * job.from_pitch + first, job.bounds);
    }
  }
#pragma unroll
  for (int k = 0; k < kLoads; ++k) {
    const int row = (k * kThreads + threadIdx.x) / kChunks;
    if (row >= kSide) break;
    uint32_t words[4];
    windows[k].read(words);
#pragma unroll
    for (int n = 0; n < 4; ++n)
      line(row)[(k * kThreads + threadIdx.x) % kChunks * 4 + n] = words[n];
  }
  __syncthreads();

  const int bytes = tile.rows * kUnit;
  const auto byte = [&](int column, unsigned at) -> uint32_t {
    return reinterpret_cast<const uint8_t*>(line(at / kUnit))[column * kUnit + at % kUnit];
  };
  const auto head_of = [&](const std::byte* to) {
    return min((4 - misalignment(to, 4)) % 4, bytes);
  };
#pragma unroll 4
  for (int n = threadIdx.x; n < tile.columns * kWords; n += kThreads) {
    const int column = static_cast<unsigned>(n) / kWords;
    std::byte* to = tile.to + column * job.to_pitch;
    const int at = head_of(to) + static_cast<unsigned>(n) % kWords * 4;
    if (at + 4 > bytes) continue;
    *reinterpret_cast<uint32_t*>(to + at) = byte(column, at) | byte(column, at + 1) << 8 |
                                            byte(column, at + 2) << 16 | byte(column, at + 3) << 24;
  }
  // Up to three bytes lie before the whole words of a row, and three after them.
  for (int n = threadIdx.x; n < tile.columns * 6; n += kThreads) {
    std::byte* to = tile.to + n / 6 * job.to_pitch;
    const int head = head_of(to);
    const int at = n % 6 < 3 ? n % 6 : head + ((bytes - head) & ~3) + n % 6 - 3;
    if (at < (n % 6 < 3 ? head : bytes)) to[at] = static_cast<std::byte>(byte(n / 6, at));
  }
}

struct Choice {
  int64_t unit;
  int alignment;
  void (*kernel)(Tiles);
  int64_t side;
};

}  // namespace

bool copy_tiles(Call call, const CopyPlan& plan) {
  const Choice choices[] = {{4, 4, transpose_words<uint32_t, 1, 64>, 64},
                            {8, 8, transpose_words<uint2, 1, 32>, 32},
                            {12, 4, transpose_words<uint32_t, 3, 32>, 32},
                            {16, 16, transpose_words<uint4, 1, 32>, 32},
                            {1, 1, transpose_bytes<1, 128>, 128},
                            {2, 1, transpose_bytes<2, 64>, 64},
                            {3, 1, transpose_bytes<3, 64>, 64},
                            {4, 1, transpose_bytes<4, 64>, 64},
                            {6, 1, transpose_bytes<6, 32>, 32},
                            {8, 1, transpose_bytes<8, 32>, 32}};
  for (const Choice& choice : choices) {
    if (choice.unit != plan.unit || choice.alignment > plan.alignment()) continue;
    each_part(pieces_of<2>(plan, {choice.side, choice.side}), [&](const Indexer<4>& tiles) {
      launch(call, choice.kernel, tiles.count, kThreads,
             Tiles{plan.to, plan.from, plan.bounds, plan.along.extent, plan.across.extent,
                   plan.across.step[0], plan.along.step[1], tiles});
    });
    return true;
  }
  return false;
}

}  // namespace od::core
