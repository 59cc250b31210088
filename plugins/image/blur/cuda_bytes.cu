// uint8, on the tensor cores. A block of threads walks down a strip, 16 rows at a time. Each pass
// is a product with a band of weights. Sums across have 16 bits, and their two bytes are summed
// down apart.
#include "common/cuda/bytes.cuh"
#include "common/cuda/row_blocks.cuh"
#include "image/blur/kernels.hpp"
#include "image/strips.cuh"

namespace od::image {
namespace {

using namespace od::gpu;

constexpr int kTiles = 6;  // of a warp
constexpr int kColumns = kBlockWarps * kTiles * kTileSide;

// A tile of results needs that many steps of 16 bytes across, and that many blocks of rows down.
template <int kAcross, int kDown>
struct Extent {
  static constexpr int kSteps = kAcross, kBlocks = kDown;
  static constexpr int kBytes = kColumns + kTileSide * (kSteps - 1);

  static bool covers(int radius, int64_t channels) {
    return kTileSide + 2 * radius * channels <= kTileSide * kSteps &&
           kTileSide + 2 * radius <= kTileSide * kBlocks;
  }
};

// The weights of outputs `upper` and `lower`. Those of output 0 lie `apart`, from place 0 on.
template <int kSteps>
__device__ __forceinline__ void make_band(uint2 (&band)[kSteps], const Taps& taps, int apart,
                                          int upper, int lower) {
  static_assert(kTileSide * (kSteps + 1) < 8 * kWarp);
  __shared__ uint2 spread[kBlockWarps][kWarp];
  uint2* const own = spread[warp_in_block()];
  __syncwarp();
  own[lane()] = {};
  __syncwarp();
  if (lane() <= 2 * taps.radius) {
    reinterpret_cast<uint8_t*>(own)[kTileSide + lane() * apart] =
        static_cast<uint8_t>(taps.weights[lane()]);
  }
  __syncwarp();
  const ShiftedWords first(own, kTileSide - upper + 4 * member());
  const ShiftedWords second(own, kTileSide - lower + 4 * member());
#pragma unroll
  for (int k = 0; k < kSteps; ++k) band[k] = {first[4 * k], second[4 * k]};
}

// The input of a strip, with its neighbours on all sides. While one block is used, the next is on
// its way to shared memory, and the one after that to the L2 cache.
template <int kBytes>
class Reader {
 public:
  __device__ __forceinline__ Reader(const Strips& job, const Strip& strip, int rows, int columns,
                                    int radius, Border border)
      : x_(job.x),
        bounds_(job.bounds),
        border_(border),
        bytes_(columns + 2 * radius * static_cast<int>(x_.channels)),
        from_(x_.row(strip.image, 0) + strip.left - radius * x_.channels),
        line_(strip.top - radius + InputBlock::line()),
        wanted_(rows + 2 * radius - InputBlock::line()),
        is_careful_(is_near_bounds(from_, from_ + (x_.height - 1) * x_.row_step, bytes_, bounds_)) {
    fetch();
    copy_count_ = list_copies(strip.left - radius * x_.channels, radius);
  }

  // It has a barrier.
  __device__ __forceinline__ InputBlock next() {
    await_fetches();
    const InputBlock block = block_at(1 - stage_);
    if (copy_count_ > 0) {
      __syncwarp();
      extend(block.fetched());
    }
    __syncthreads();
    fetch();
    return block;
  }

 private:
  __device__ __forceinline__ static InputBlock block_at(int stage) {
    __shared__ uint4 memory[2][InputBlock::size_for(kBytes) / 16];
    return {reinterpret_cast<std::byte*>(memory[stage]), kBytes};
  }

  __device__ __forceinline__ void fetch() {
    int64_t y = line_;
    if (static_cast<uint64_t>(y) >= static_cast<uint64_t>(x_.height)) [[unlikely]]
      y = beyond(y, x_.height, border_);
    if (wanted_ <= 0) {
      block_at(stage_).skip();
    } else if (y < 0) {
      block_at(stage_).clear();
    } else {
      block_at(stage_).template fetch<kBytes / kLineBytes + 2>(from_ + y * x_.row_step, bytes_,
                                                               is_careful_, bounds_);
    }
    if (wanted_ > kTileSide && kLineBytes * place_in_row() < bytes_ + kLineBytes - 16)
      prefetch(from_ + (y + kTileSide) * x_.row_step + kLineBytes * place_in_row());
    line_ += kTileSide;
    wanted_ -= kTileSide;
    stage_ = 1 - stage_;
  }

  // Lists the elements beyond the ends of the rows, with those that stand for them.
  __device__ __forceinline__ int list_copies(int64_t left, int radius) const {
    const auto channels = static_cast<int>(x_.channels), reach = radius * channels;
    const int before = left < 0 ? reach : 0;
    const auto after = static_cast<int>(max(left + bytes_ - x_.row_elements(), int64_t{0}));
    const auto at = static_cast<int>(threadIdx.x), own = at < before ? at : at - before;
    if (at < before + after) {
      const int64_t pixel = own / channels + (at < before ? -radius : x_.width);
      const int64_t source = beyond(pixel, x_.width, border_);
      const auto place = [&](int64_t column) {
        return static_cast<short>(max(column * channels + own % channels - left, int64_t{0}));
      };
      copies()[at] = {place(pixel), source < 0 ? short{-1} : place(source)};
    }
    __syncthreads();
    return before + after;
  }

  __device__ __forceinline__ static short2* copies() {
    static_assert(2 * kMostRadius * kMostChannels <= kBlockThreads);
    __shared__ short2 memory[kBlockThreads];
    return memory;
  }

  __device__ __forceinline__ void extend(std::byte* row) const {
#pragma unroll 1
    for (int k = place_in_row(); k < copy_count_; k += kRowThreads) {
      const auto [to, from] = copies()[k];
      row[to] = from < 0 ? std::byte{} : row[from];
    }
  }

  const Images& x_;
  const Bounds& bounds_;
  Border border_;
  int bytes_;
  const std::byte* from_;
  int64_t line_;  // the row that the thread fetches next
  int wanted_;    // rows from there on
  bool is_careful_;
  int copy_count_ = 0;
  int stage_ = 0;
};

// The lane's sums across for four rows: in each half of a tile's columns, the low and the high
// bytes.
using Cells = uint4;

template <int kSteps>
__device__ __forceinline__ Cells sum_across(const uint2 (&band)[kSteps], const uint32_t* upper,
                                            const uint32_t* lower) {
  Sums sums[2] = {};
#pragma unroll
  for (int k = 0; k < kSteps; ++k) {
    multiply_add(sums[0], band[k], upper[k]);
    multiply_add(sums[1], band[k], lower[k]);
  }
  const auto bytes = [&](int half, uint32_t which) {
    const auto pair = [&](int k) {
      return result_at(sums, half, k) + (result_at(sums, half, k + 1) << 16);
    };
    return __byte_perm(pair(0), pair(2), which);
  };
  return {bytes(0, 0x6420), bytes(0, 0x7531), bytes(1, 0x6420), bytes(1, 0x7531)};
}

// The last two blocks take turns in `even` and `odd`, so that none is moved, and `weights` are in
// that order. Returns a word of each half of the rows.
template <int kBlocks>
__device__ __forceinline__ uint2 sum_down(uint2 oldest_weights, Cells oldest, uint4 weights,
                                          Cells even, Cells odd) {
  const auto sum = [&](uint32_t Cells::* low, uint32_t Cells::* high) {
    Sums sums{};
    const auto add = [&](uint32_t Cells::* part) {
      if (kBlocks == 3) multiply_add(sums, oldest_weights, oldest.*part);
      multiply_add(sums, weights, even.*part, odd.*part);
    };
    add(high);
#pragma unroll
    for (int32_t& each : sums.at) each = each * 256 + 32768;
    add(low);
    return sums;
  };
  const Sums sums[2] = {sum(&Cells::x, &Cells::y), sum(&Cells::z, &Cells::w)};
  const auto word = [&](int half) {
    const auto pair = [&](int k) {
      return __byte_perm(result_at(sums, half, k), result_at(sums, half, k + 1), 0x62);
    };
    return __byte_perm(pair(0), pair(2), 0x5410);
  };
  return {word(0), word(1)};
}

template <class Size>
__global__ void __launch_bounds__(kBlockThreads, Size::kBlocks == 2 ? 5 : 4)
    blur_bytes(const __grid_constant__ Jobs<Strips> jobs, const __grid_constant__ Taps taps,
               Border border, int strip_rows) {
  constexpr int kBlocks = Size::kBlocks, kWords = kTiles + Size::kSteps - 1;
  __shared__ OutputBlock<kColumns> outputs[2];
  const Strips job = jobs.of(blockIdx.x);
  const Strip strip = job.of(blockIdx.x, strip_rows, kColumns);
  const auto rows = static_cast<int>(min(job.x.height - strip.top, int64_t{strip_rows}));
  const auto columns = static_cast<int>(min(job.x.row_elements() - strip.left, int64_t{kColumns}));
  Reader<Size::kBytes> reader(job, strip, rows, columns, taps.radius, border);
  uint2 across[Size::kSteps], down[kBlocks];
  make_band(across, taps, static_cast<int>(job.x.channels), woven(group(), 0), woven(group(), 1));
  make_band(down, taps, 1, group(), group() + 8);

  const int left = uniform(warp_in_block()) * kTiles * kTileSide;
  // Two for each tile. Flat, because nvcc 13.0 loses values in a nested array of these.
  Cells cells[2 * kTiles] = {};
  const auto take_block = [&](const InputBlock& block, int turn, bool makes_results) {
    if (left >= columns) return;
    const ShiftedWords first = block.row(0, left + 4 * member());
    const ShiftedWords second = block.row(1, left + 4 * member());
    uint32_t upper[kWords], lower[kWords];
#pragma unroll
    for (int tile = 0; tile < kTiles; ++tile) {
#pragma unroll
      for (int k = tile == 0 ? 0 : tile + Size::kSteps - 1; k < tile + Size::kSteps; ++k) {
        upper[k] = first[4 * k];
        lower[k] = second[4 * k];
      }
      const Cells oldest = cells[2 * tile + turn];
      cells[2 * tile + turn] = sum_across(across, upper + tile, lower + tile);
      if (!makes_results) continue;
      const uint2 even = down[kBlocks - 1 - turn], odd = down[kBlocks - 2 + turn];
      const uint2 words = sum_down<kBlocks>(down[0], oldest, {even.x, even.y, odd.x, odd.y},
                                            cells[2 * tile], cells[2 * tile + 1]);
      outputs[turn].put(0, left / 4 + 4 * tile + member(), words.x);
      outputs[turn].put(1, left / 4 + 4 * tile + member(), words.y);
    }
  };
  if (kBlocks == 3) take_block(reader.next(), 0, false);
  take_block(reader.next(), 1, false);

  // Results are written after the next barrier of the input, and so need none of their own.
  std::byte* to = job.y.row(strip.image, strip.top + own_row()) + strip.left;
  int unwritten = rows;
  InputBlock block = reader.next();
  const auto make_rows = [&](int turn) {
    take_block(block, turn, true);
    block = reader.next();
    if (own_row() < unwritten) outputs[turn].write(to, columns);
    to += kTileSide * job.y.row_step;
    return (unwritten -= kTileSide) > 0;
  };
  while (make_rows(0) && make_rows(1)) {
  }
}

// Launches the samples that this is the smallest of the sizes for.
template <class Size, class... Larger>
void launch_sizes(Call call, const Taps& taps, Border border, int rows, int64_t done_channels) {
  int64_t most = done_channels;
  while (most < kMostChannels && Size::covers(taps.radius, most + 1)) ++most;
  JobList<Strips> jobs(call);
  for (int64_t sample = 0; sample < call.batch_size() && most > done_channels; ++sample) {
    const Input source = call.input(0, sample);
    const Images x(source);
    if (x.channels <= done_channels || x.channels > most) continue;
    add_strips(jobs, x, Images(call.output(0, sample)), source, x.row_elements(), rows, kColumns);
  }
  jobs.launch_blocks(blur_bytes<Size>, kBlockThreads, taps, border, rows);
  if constexpr (sizeof...(Larger) > 0) launch_sizes<Larger...>(call, taps, border, rows, most);
}

}  // namespace

void blur_bytes_cuda(Call call, const Taps& taps, Border border) {
  int64_t elements = 0;
  for (int64_t sample = 0; sample < call.batch_size(); ++sample)
    elements += call.input(0, sample).size();
  const int blocks = rows_to_fill(elements / (kTiles * kTileSide * kTileSide), 1, 12);
  launch_sizes<Extent<2, 2>, Extent<4, 2>, Extent<6, 3>, Extent<9, 3>>(call, taps, border,
                                                                       kTileSide * blocks, 0);
}

}  // namespace od::image
