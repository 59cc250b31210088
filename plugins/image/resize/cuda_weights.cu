// A warp takes some steps of a tile, with two lanes to an output. It gathers each step in shared
// memory.
#include "image/resize/cuda_weights.cuh"

namespace od::image {
namespace {

using namespace od::gpu;

constexpr int kWarps = 4;

__device__ __forceinline__ void put_weight(StepWeights& step, int row, int place, int32_t weight) {
  const int holder = 4 * (row % 8) + place % 16 / 4;
  const int at = 4 * (row / 8 + 2 * (place / 16)) + place % 4;
  reinterpret_cast<uint8_t*>(&step.low[holder])[at] = static_cast<uint8_t>(weight);
  reinterpret_cast<uint8_t*>(&step.middle[holder])[at] = static_cast<uint8_t>(weight >> 8);
  reinterpret_cast<uint8_t*>(&step.high[holder])[at] = static_cast<uint8_t>(weight >> 16);
}

__device__ __forceinline__ void fill_tile(const TilesJob& job, bool is_down, int tile, int part,
                                          Sampling sampling, std::byte* tables, StepWeights& step) {
  const AxisTable table = is_down ? job.down : job.across;
  const Axis axis(is_down ? job.x.height : job.x.width, is_down ? job.y.height : job.y.width,
                  sampling);
  const int row = lane() % kTileSide, last = axis.outputs() - 1;
  const int output = min(kTileSide * tile + (is_down ? row : woven(row % 8, row / 8)), last);
  const Footprint taken = axis.footprint(job.mirrors && !is_down ? last - output : output);
  const int end = taken.first + taken.count;
  Span span{min(__shfl_sync(~0U, taken.first, 0), __shfl_sync(~0U, taken.first, kTileSide - 1)),
            max(__shfl_sync(~0U, end, 0), __shfl_sync(~0U, end, kTileSide - 1))};
  if (is_down) {
    const int origin = axis.first_input(kTileSide * (tile - tile % job.strip_tiles));
    span.first -= (span.first - origin) % kTileSide;
  }
  if (lane() == 0 && part == 0) table.spans(tables)[tile] = span;

  StepWeights* to = table.weights(tables, tile) + part * kStepsAtOnce;
  const int begin = span.first + part * kStepsAtOnce * kStepInputs;
  int input = max(taken.first, begin) + lane() / kTileSide;
  for (int first = begin; first < min(span.end, begin + kStepsAtOnce * kStepInputs);
       first += kStepInputs, ++to) {
    step.low[lane()] = step.middle[lane()] = step.high[lane()] = {};
    __syncwarp();
    for (; input < min(end, first + kStepInputs); input += 2) {
      put_weight(step, row, input - first,
                 FixedPoint::weight_of(axis.weight(taken, input - taken.first)));
    }
    __syncwarp();
    to->low[lane()] = step.low[lane()];
    to->middle[lane()] = step.middle[lane()];
    to->high[lane()] = step.high[lane()];
  }
}

__global__ void __launch_bounds__(kWarps* kWarp)
    fill_weights(const __grid_constant__ Jobs<TilesJob> jobs, uint32_t blocks_per_job,
                 Sampling sampling, std::byte* tables) {
  __shared__ StepWeights steps[kWarps];
  const TilesJob job = jobs.at(blockIdx.x / blocks_per_job);
  const auto parts_of = [](AxisTable table) {
    return (table.steps + kStepsAtOnce - 1) / kStepsAtOnce;
  };
  const int across = job.across.tiles * parts_of(job.across);
  const int all = across + job.down.tiles * parts_of(job.down);
  for (uint32_t at = warp_in_grid() % (blocks_per_job * kWarps); at < static_cast<uint32_t>(all);
       at += blocks_per_job * kWarps) {
    const bool is_down = static_cast<int>(at) >= across;
    const int own = static_cast<int>(at) - (is_down ? across : 0);
    const int parts = parts_of(is_down ? job.down : job.across);
    fill_tile(job, is_down, own / parts, own % parts, sampling, tables, steps[warp_in_block()]);
  }
}

}  // namespace

void fill_tables(Call call, const Jobs<TilesJob>& jobs, int64_t warps, Sampling sampling,
                 std::byte* tables) {
  const auto each = static_cast<uint32_t>(divide_up(warps, int64_t{jobs.count} * kWarps));
  launch(call, fill_weights, each * jobs.count, kWarps * kWarp, jobs, each, sampling, tables);
}

}  // namespace od::image
