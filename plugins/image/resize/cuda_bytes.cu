// Bytes in fixed point, on the tensor cores. A block of threads walks down a strip, in which each
// warp has 16 columns. It resizes 16 input rows at a time across and keeps them in a ring, and
// makes a tile of 16 output rows as soon as the ring has their inputs.
#include "image/resize/cuda_tiles.cuh"

namespace od::image {
namespace {

using namespace od::image::tile_sums;

// Of a block of threads. Every GPU allows that much, and Hopper holds four such blocks.
constexpr int64_t kMostSharedBytes = 55 << 10;
constexpr int64_t kGrantedSharedBytes = 47 << 10;  // without asking

// Fetches a strip's input, a block ahead of its use if there is room for two.
class Reader {
 public:
  __device__ __forceinline__ Reader(const TilesJob& job, const std::byte* first, int rows,
                                    int bytes, std::byte* memory)
      : job_(job),
        memory_(memory),
        from_(first + InputBlock::line() * job.x.row_step),
        bytes_(bytes),
        wanted_(rows - InputBlock::line()),
        apart_((job.stages - 1) * InputBlock::size_for(job.row_bytes)),
        is_careful_(is_near_bounds(first, first + (rows - 1) * job.x.row_step, bytes, job.bounds)) {
    if (apart_ != 0) fetch();
  }

  // It has a barrier.
  __device__ __forceinline__ InputBlock next() {
    if (apart_ == 0) {
      __syncthreads();
      fetch();
    }
    await_fetches();
    __syncthreads();
    const InputBlock arrived = block();
    at_ ^= apart_;
    if (apart_ != 0) fetch();
    return arrived;
  }

 private:
  __device__ __forceinline__ InputBlock block() const { return {memory_ + at_, job_.row_bytes}; }

  __device__ __forceinline__ void fetch() {
    wanted_ > 0 ? block().fetch<6>(from_, bytes_, is_careful_, job_.bounds) : block().skip();
    from_ += kTileSide * job_.x.row_step;
    wanted_ -= kTileSide;
  }

  const TilesJob& job_;
  std::byte* memory_;
  const std::byte* from_;  // the row that the thread fetches next
  int bytes_;
  int wanted_;  // rows from there on
  int apart_;   // the two blocks
  bool is_careful_;
  int at_ = 0;
};

template <int kChannels>
__device__ __forceinline__ void write_normalized(const ResizedBlock<kChannels>& output,
                                                 std::byte* to, const Target& y, int rows,
                                                 int columns, const Resizing& resizing) {
  constexpr int kColumns = kBlockWarps * kTileSide, kTogether = kBlockThreads / kColumns;
  const int column = threadIdx.x % kColumns, top = threadIdx.x / kColumns;
  if (column >= columns) return;
  to += top * y.row_step + column * y.pixel_step;
  __builtin_assume(__isGlobal(to));
#pragma unroll 1
  for (int row = top; row < rows; row += kTogether, to += kTogether * y.row_step) {
    std::array<uint8_t, kChannels> pixel;
#pragma unroll
    for (int c = 0; c < kChannels; ++c) pixel[c] = output.row(row)[kChannels * column + c];
    resizing.store(to, y.channel_step, pixel);
  }
}

template <int kChannels, bool kNormalizes>
__global__ void __launch_bounds__(kBlockThreads, kChannels == 4 ? 3 : 4)
    resize_bytes(const __grid_constant__ Jobs<TilesJob> jobs,
                 const __grid_constant__ Resizing resizing, std::byte* tables) {
  __shared__ Span rows[kWarp];  // of the strip's tiles
  const TilesJob job = jobs.of(blockIdx.x);
  const Strip strip = job.of(blockIdx.x, job.strip_tiles, job.warps);  // in tiles
  const auto top = static_cast<int>(strip.top), left = static_cast<int>(strip.left);
  const int tiles = min(job.down.tiles - top, job.strip_tiles);
  const int warps = min(job.across.tiles - left, job.warps);
  const int warp = uniform(warp_in_block());
  const bool has_columns = warp < warps;

  const Span* const spans = job.across.spans(tables) + left;
  const Span columns = spans[min(warp, warps - 1)];
  const Span all_columns = joined(spans[0], spans[warps - 1]);
  if (warp == 0) rows[lane()] = job.down.spans(tables)[top + min(lane(), tiles - 1)];
  __syncthreads();
  int line = rows[0].first;  // of the next block

  // Two outputs, which take turns; then the input, and then the rings.
  auto* const outputs = reinterpret_cast<ResizedBlock<kChannels>*>(dynamic_shared());
  auto* const inputs = reinterpret_cast<std::byte*>(outputs + 2);
  Reader reader(job, job.x.row(strip.image, line) + int64_t{all_columns.first} * kChannels,
                rows[tiles - 1].end - line, (all_columns.end - all_columns.first) * kChannels,
                inputs);
  auto* const rings = inputs + job.stages * InputBlock::size_for(job.row_bytes);
  Ring<kChannels> ring{reinterpret_cast<Cells<kChannels>*>(rings) + warp * job.ring_blocks,
                       job.ring_blocks};

  const TileWeights across{job.across.weights(tables, left + min(warp, warps - 1)),
                           uniform(columns.end - columns.first)};
  const auto down = [&](int tile) {
    return TileWeights{job.down.weights(tables, top + tile), rows[tile].end - rows[tile].first};
  };
  WeightQueue across_queue(across);
  Limbs first_down;
  first_down.load(*down(0).steps);
  std::byte* to =
      job.y.pixel(strip.image, kTileSide * top + (kNormalizes ? 0 : own_row()), kTileSide * left);
  const int width = min(static_cast<int>(job.y.width) - kTileSide * left, kTileSide * warps);
  const int height = min(static_cast<int>(job.y.height) - kTileSide * top, kTileSide * tiles);
#pragma unroll 1
  for (int tile = 0; tile < tiles; ++tile) {
#pragma unroll 1
    for (; line < rows[tile].end; line += kTileSide, ring.head = ring.after(ring.head)) {
      const InputBlock block = reader.next();
      if (!has_columns) continue;
      sum_across(ring.cells[ring.head], block, (columns.first - all_columns.first) * kChannels,
                 across, across_queue);
    }

    ResizedBlock<kChannels>& output = outputs[tile % 2];
    if (has_columns) {
      sum_down(output, ring, down(tile), first_down);
      if (tile + 1 < tiles) first_down.load(*down(tile + 1).steps);
    }
    __syncthreads();
    if constexpr (kNormalizes) {
      write_normalized<kChannels>(output, to, job.y, min(height - kTileSide * tile, kTileSide),
                                  width, resizing);
    } else if (kTileSide * tile + own_row() < height) {
      output.write(to, width * kChannels);
    }
    to += kTileSide * job.y.row_step;
  }
}

// Fills in how a region is cut and what it needs. Returns its shared memory, or 0 if it does not
// fit.
template <int kChannels>
int64_t plan(TilesJob& job, const Region& region, Sampling sampling) {
  const auto& [x, y, flag] = region;
  const Axis across(x.width, y.width, sampling), down(x.height, y.height, sampling);
  const auto most_inputs = [](const Axis& axis, int tiles) {
    const auto apart = static_cast<int64_t>((tiles * kTileSide - 1) * axis.scale()) + 1;
    return static_cast<int32_t>(std::min<int64_t>(apart + axis.most_taps(), axis.inputs()));
  };
  const auto table = [](const Axis& axis, int32_t inputs) {
    return AxisTable{0, static_cast<int32_t>(divide_up(axis.outputs(), kTileSide)),
                     static_cast<int32_t>(divide_up(inputs, kStepInputs))};
  };
  job.ring_blocks =
      static_cast<int32_t>(divide_up(most_inputs(down, 1) + kTileSide - 1, kTileSide));
  job.across = table(across, most_inputs(across, 1));
  job.down = table(down, job.ring_blocks * kTileSide);

  // A thin image would have more weights than pixels.
  constexpr int64_t kFewBytes = 64 << 10;
  const int64_t pixels = x.count * (x.height * x.width + y.height * y.width);
  if (job.across.bytes() + job.down.bytes() > kFewBytes + pixels * kChannels) return 0;

  // The further it shrinks, the fewer warps have room for their input.
  for (const auto& [warps, stages] : {std::pair{4, 2}, {4, 1}, {2, 2}, {2, 1}, {1, 1}}) {
    const int64_t row_bytes = int64_t{most_inputs(across, warps)} * kChannels;
    if (row_bytes > kMostSharedBytes) continue;
    job.warps = warps;
    job.stages = stages;
    job.row_bytes = static_cast<int32_t>(row_bytes);
    const int64_t bytes = 2 * sizeof(ResizedBlock<kChannels>) +
                          stages * InputBlock::size_for(job.row_bytes) +
                          int64_t{warps} * job.ring_blocks * sizeof(Cells<kChannels>);
    if (bytes <= kMostSharedBytes) return bytes;
  }
  return 0;
}

// Launches the regions with that many channels that fit, and lists the others.
template <int kChannels>
void launch_tiles(Call call, std::span<const Region> regions, const Resizing& resizing,
                  int most_tiles, std::vector<Region>& others) {
  JobList<TilesJob> jobs(call, std::ssize(regions));
  int64_t table_bytes = 0, table_warps = 0, shared_bytes = 0;
  for (const Region& region : regions) {
    const auto& [x, y, flag] = region;
    if (x.channels != kChannels) continue;
    TilesJob job{};
    const int64_t bytes =
        enlarges(region, resizing) ? 0 : plan<kChannels>(job, region, resizing.sampling);
    if (bytes == 0) {
      others.push_back(region);
      continue;
    }
    shared_bytes = std::max(shared_bytes, bytes);
    for (AxisTable* table : {&job.across, &job.down}) {
      table->offset = std::exchange(table_bytes, table_bytes + table->bytes());
      table_warps += table->tiles * divide_up(table->steps, kStepsAtOnce);
    }
    job.strip_tiles = divide_up(job.down.tiles, divide_up(job.down.tiles, most_tiles));
    job.mirrors = flag;
    job.x = x;
    job.y = y;
    job.bounds = x.bounds(1);
    const int64_t blocks =
        job.cover(y.count, job.down.tiles, job.across.tiles, job.strip_tiles, job.warps);
    jobs.add(job, blocks);
  }
  if (table_warps == 0) return;
  auto* const tables = call.scratch<std::byte>(table_bytes, OD_SCRATCH_DEVICE);
  fill_tables(call, jobs.uploaded(), table_warps, resizing.sampling, tables);
  auto* const kernel =
      resizing.normalizes ? resize_bytes<kChannels, true> : resize_bytes<kChannels, false>;
  if (shared_bytes > kGrantedSharedBytes)
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               kMostSharedBytes));
  launch_sharing(call, kernel, jobs.uploaded().warps, kBlockThreads, shared_bytes, jobs.uploaded(),
                 resizing, tables);
}

}  // namespace

bool fits_cuda_bytes(const Region& region, const Resizing& resizing) {
  int64_t bytes = 0;
  with_constant<1, 2, 3, 4>(region.x.channels, [&]<class Channels>(Channels) {
    TilesJob job{};
    bytes = plan<Channels::value>(job, region, resizing.sampling);
  });
  return resizing.is_fixed_point() && bytes > 0;
}

std::vector<Region> resize_bytes_cuda(Call call, std::span<const Region> regions,
                                      const Resizing& resizing) {
  if (!resizing.is_fixed_point()) return {regions.begin(), regions.end()};
  int64_t pixels = 0;
  uint32_t variants = 0;
  for (const auto& [x, y, flag] : regions) {
    pixels += y.count * y.height * y.width;
    variants |= 1U << x.channels;
  }
  const int most_tiles = rows_to_fill(pixels / (kTileSide * kTileSide), 2, kWarp);
  std::vector<Region> others;
  for (; variants != 0; variants &= variants - 1) {
    with_constant<1, 2, 3, 4>(std::countr_zero(variants), [&]<class Channels>(Channels) {
      launch_tiles<Channels::value>(call, regions, resizing, most_tiles, others);
    });
  }
  return others;
}

}  // namespace od::image
