// A warp makes a strip of 32 columns, from the top down. Each lane computes the weights of one of
// its columns and one of its rows, and keeps the last rows that it has resized in a ring.
#include "image/resize/cuda_passes.cuh"
#include "image/resize/kernels.hpp"
#include "image/strips.cuh"

namespace od::image {
namespace {

using namespace od::gpu;

constexpr int kWarps = 2;
constexpr int kBlocksPerProcessor = 12;  // which leaves each thread 80 registers
constexpr int64_t kMostSharedBytes = (48 << 10) / kWarps;

// The most that a footprint takes.
struct Steps {
  int across, down;
};

template <class Passes>
Steps steps_of(const Region& region, Sampling sampling) {
  const auto steps = [&](int64_t inputs, int64_t outputs, int slack) {
    const int taps = Axis(inputs, outputs, sampling).most_taps();
    return static_cast<int>(divide_up(taps + slack, Passes::kTaps));
  };
  const auto& [x, y, flag] = region;
  return {steps(x.width, y.width, 0), steps(x.height, y.height, Passes::kTaps - 1)};
}

struct Job : Tiling {
  int strip_rows;
  Steps steps;
  Images x;
  Target y;
  Bounds bounds;  // of x
};

// Stores the steps of a footprint that starts `skipped` taps into the first of them.
template <class Passes>
__device__ __forceinline__ void store_steps(typename Passes::Step* steps, int count,
                                            const Axis& axis, const Footprint& taken, int skipped) {
#pragma unroll 1
  for (int at = 0; at < count; ++at) {
    steps[at * kWarp] = Passes::step_of([&](int k) {
      const int tap = at * Passes::kTaps + k - skipped;
      return tap >= 0 && tap < taken.count ? axis.weight(taken, tap) : 0.0;
    });
  }
}

// A warp's weights, and its ring.
template <class Passes>
struct Shared {
  using Step = typename Passes::Step;
  using Cell = typename Passes::Cell;

  static int64_t bytes_for(Steps steps, int64_t channels) {
    return kWarp * ((int64_t{steps.across} + steps.down) * sizeof(Step) +
                    steps.down * channels * sizeof(Cell));
  }

  __device__ __forceinline__ Shared(std::byte* memory, const Job& job)
      : across(reinterpret_cast<Step*>(memory)),
        down(across + job.steps.across * kWarp),
        ring(reinterpret_cast<Cell*>(down + job.steps.down * kWarp)) {}

  Step* across;
  Step* down;
  Cell* ring;
};

// The input rows of one output row, in cells from the strip's first input row.
struct Cells {
  int begin, end;
};

template <class Passes, int kChannels>
__device__ __forceinline__ void walk_strip(const Job& job, const Strip& strip, const Source& source,
                                           int origin, Cells own, const Shared<Passes>& shared,
                                           const Resizing& resizing) {
  constexpr int kSlot = kChannels * kWarp;
  const auto rows = static_cast<int>(min(job.y.height - strip.top, int64_t{job.strip_rows}));
  const bool stores = strip.left + lane() < job.y.width;
  std::byte* to = job.y.pixel(strip.image, strip.top, strip.left + lane());
  using Cell = typename Passes::Cell;
  Cell* const ring = shared.ring + lane();
  const int ring_size = job.steps.down * kSlot;
  const auto after = [&](int slot) { return slot + kSlot == ring_size ? 0 : slot + kSlot; };
  const typename Passes::template Across<kChannels> across(source, job.bounds,
                                                           shared.across + lane());
  int next = 0;  // the cell
  int head = 0;  // and its slot
#pragma unroll 1
  for (int row = 0; row < rows; ++row, to += job.y.row_step) {
    const int begin = __shfl_sync(~0U, own.begin, row);
    const int end = __shfl_sync(~0U, own.end, row);
#pragma unroll 1
    for (next = max(next, begin); next < end; ++next, head = after(head)) {
      Cell cells[kChannels];
      across(cells, origin + next * Passes::kTaps);
#pragma unroll
      for (int c = 0; c < kChannels; ++c) ring[head + c * kWarp] = cells[c];
    }

    typename Passes::Sum sums[kChannels];
    const auto* step = shared.down + row;
    int slot = head - (end - begin) * kSlot;
    if (slot < 0) slot += ring_size;
    const auto add_cell = [&] {
#pragma unroll
      for (int c = 0; c < kChannels; ++c) sums[c].add(*step, ring[slot + c * kWarp]);
      step += kWarp;
      return after(slot);
    };
    slot = add_cell();
#pragma unroll 1
    while (slot != head) slot = add_cell();
    if (!stores) continue;
    std::array<typename Passes::Element, kChannels> pixel;
#pragma unroll
    for (int c = 0; c < kChannels; ++c) pixel[c] = sums[c].result();
    __builtin_assume(__isGlobal(to));
    resizing.store(to, job.y.channel_step, pixel);
  }
}

template <class Passes>
__global__ void __launch_bounds__(kWarps* kWarp, kBlocksPerProcessor)
    resize(const __grid_constant__ Jobs<Job> jobs, const __grid_constant__ Resizing resizing,
           int shared_bytes) {
  constexpr int kTaps = Passes::kTaps;
  if (warp_in_grid() >= jobs.warps) return;
  const Job job = jobs.of(warp_in_grid());
  const Strip strip = job.of(warp_in_grid(), job.strip_rows, kWarp);
  const Shared<Passes> shared(dynamic_shared() + warp_in_block() * shared_bytes, job);
  const auto footprint_of = [](const Axis& axis, int64_t first) {
    return axis.footprint(min(static_cast<int>(first) + lane(), axis.outputs() - 1));
  };

  const Axis across(job.x.width, job.y.width, resizing.sampling);
  const Footprint columns = footprint_of(across, strip.left);
  int most_steps = job.steps.across;
  while (__all_sync(~0U, columns.count <= (most_steps - 1) * kTaps)) --most_steps;
  store_steps<Passes>(shared.across + lane(), most_steps, across, columns, 0);
  const int64_t left = columns.first * job.x.channels * sizeof(typename Passes::Element);
  const Source source{job.x.row(strip.image, 0) + left, job.x.row_step,
                      static_cast<int>(job.x.height) - 1, columns.count, most_steps};

  const Axis down(job.x.height, job.y.height, resizing.sampling);
  const Footprint rows = footprint_of(down, strip.top);
  const int origin = __shfl_sync(~0U, rows.first, 0);
  const int offset = rows.first - origin;
  const Cells own{offset / kTaps, (offset + rows.count + kTaps - 1) / kTaps};
  store_steps<Passes>(shared.down + lane(), own.end - own.begin, down, rows, offset % kTaps);
  __syncwarp();

  with_channels(job.x.channels, [&](auto channels) {
    walk_strip<Passes, decltype(channels)::value>(job, strip, source, origin, own, shared,
                                                  resizing);
  });
}

template <class Passes>
void launch_strips(Call call, std::span<const Region> regions, const Resizing& resizing) {
  int64_t pixels = 0;
  for (const auto& [x, y, flag] : regions) pixels += y.count * y.height * y.width;
  const int most_rows = rows_to_fill(pixels / kWarp, 4, kWarp);

  JobList<Job> jobs(call, std::ssize(regions));
  int64_t shared_bytes = 0;
  Region* wide = nullptr;
  size_t wide_count = 0;
  for (const Region& region : regions) {
    const auto& [x, y, flag] = region;
    Job job{{},
            static_cast<int>(divide_up(y.height, divide_up(y.height, most_rows))),
            steps_of<Passes>(region, resizing.sampling),
            x,
            target_of(region),
            x.bounds(resizing.item())};
    const int64_t bytes = Shared<Passes>::bytes_for(job.steps, x.channels);
    if (bytes > kMostSharedBytes) {
      if (wide == nullptr) wide = call.scratch<Region>(std::ssize(regions));
      wide[wide_count++] = region;
      continue;
    }
    shared_bytes = std::max(shared_bytes, bytes);
    const int64_t warps = job.cover(y.count, y.height, y.width, job.strip_rows, kWarp);
    jobs.add(job, warps);
  }
  jobs.launch_sharing(resize<Passes>, kWarps, shared_bytes, resizing,
                      static_cast<int>(shared_bytes));
  resize_wide_cuda(call, {wide, wide_count}, resizing);
}

// Calls visit(passes), with the kind that this resize takes.
template <class Visit>
auto with_passes(const Resizing& resizing, const Visit& visit) {
  const auto [filter, antialias, floors] = resizing.sampling;
  if (!resizing.is_bytes) return visit(PlainPasses<float>());
  if (antialias && filter != Filter::kNearest) return visit(PackedPasses());
  return visit(PlainPasses<uint8_t>());
}

}  // namespace

bool fits_cuda_tiles(const Region& region, const Resizing& resizing) {
  // Up to this factor every region does, which spares a large batch the divisions.
  constexpr int64_t kSafe = 4;
  const auto& [x, y, flag] = region;
  if (resizing.sampling.filter != Filter::kLanczos && x.width <= kSafe * y.width &&
      x.height <= kSafe * y.height)
    return true;
  return with_passes(resizing, [&](auto passes) {
    using Passes = decltype(passes);
    const Steps steps = steps_of<Passes>(region, resizing.sampling);
    return Shared<Passes>::bytes_for(steps, region.x.channels) <= kMostSharedBytes;
  });
}

void resize_cuda(Call call, std::span<const Region> regions, const Resizing& resizing) {
  with_passes(resizing,
              [&](auto passes) { launch_strips<decltype(passes)>(call, regions, resizing); });
}

}  // namespace od::image
