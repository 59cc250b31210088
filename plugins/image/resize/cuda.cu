// What the tensor cores do not take: floats, and bytes without antialiasing or in a thin image.
//
// A warp makes a strip of 32 columns, from the top down. Each lane computes the weights of one of
// its columns and one of its rows, and keeps the last rows that it has resized in a ring.
#include "image/resize/kernels.hpp"
#include "image/strips.cuh"

namespace od::image {
namespace {

using namespace od::gpu;

constexpr int kWarps = 2;
constexpr int kBlocksPerProcessor = 12;  // which leaves each thread 80 registers
constexpr int64_t kMostSharedBytes = (48 << 10) / kWarps;

// The most that a footprint has.
struct Taps {
  Taps(const Region& region, Sampling sampling)
      : across(Axis(region.x.width, region.y.width, sampling).most_taps()),
        down(Axis(region.x.height, region.y.height, sampling).most_taps()) {}
  Taps() = default;

  // For a warp's weights and its ring, which have a word to a value.
  [[nodiscard]] int64_t shared_bytes(int64_t channels) const {
    return 4 * kWarp * (across + down * (1 + channels));
  }

  int across, down;
};

struct Job : Tiling {
  int strip_rows;
  Taps taps;
  Images x;
  Target y;
};

// A lane's values lie kWarp apart.
template <class Math>
struct Shared {
  using Value = typename Math::Weight;

  __device__ __forceinline__ Shared(std::byte* memory, Taps taps)
      : across(reinterpret_cast<Value*>(memory)),
        down(across + taps.across * kWarp),
        ring(down + taps.down * kWarp) {}

  Value *across, *down, *ring;
};

template <class Math, int kChannels>
struct PixelSums {
  __device__ __forceinline__ PixelSums() {
#pragma unroll
    for (auto& sum : sums) sum = Math::kStart;
  }

  template <class T>
  __device__ __forceinline__ void add(typename Math::Weight weight, const T* pixel, int apart) {
#pragma unroll
    for (int c = 0; c < kChannels; ++c) {
      const T element = pixel[c * apart];
      if (weight != 0) sums[c] += weight * element;
    }
  }

  typename Math::Sum sums[kChannels];
};

template <class T, class Between>
__device__ __forceinline__ T as_element(Between value) {
  if constexpr (std::is_same_v<T, Between>) {
    return value;
  } else {
    return saturate(__float2int_rn(value));
  }
}

// `columns` is the footprint of the lane's column, and `own` that of the row with its number.
template <class T, class Math, int kChannels>
__device__ __forceinline__ void walk_strip(const Job& job, const Strip& strip,
                                           const Footprint& columns, const Footprint& own,
                                           const Shared<Math>& shared, const Resizing& resizing) {
  constexpr int kSlot = kChannels * kWarp;
  const auto rows = static_cast<int>(min(job.y.height - strip.top, int64_t{job.strip_rows}));
  const bool stores = strip.left + lane() < job.y.width;
  std::byte* to = job.y.pixel(strip.image, strip.top, strip.left + lane());
  auto* const ring = shared.ring + lane();
  const int ring_size = job.taps.down * kSlot;
  const auto after = [&](int slot) { return slot + kSlot == ring_size ? 0 : slot + kSlot; };
  int next = 0;  // the input row
  int head = 0;  // and its slot
#pragma unroll 1
  for (int row = 0; row < rows; ++row, to += job.y.row_step) {
    const int begin = __shfl_sync(~0U, own.first, row);
    const int count = __shfl_sync(~0U, own.count, row);
#pragma unroll 1
    for (next = max(next, begin); next < begin + count; ++next, head = after(head)) {
      const T* from = job.x.row<const T>(strip.image, next) + int64_t{columns.first} * kChannels;
      __builtin_assume(__isGlobal(from));
      PixelSums<Math, kChannels> across;
      for (int tap = 0; tap < columns.count; ++tap)
        across.add(shared.across[tap * kWarp + lane()], from + tap * kChannels, 1);
#pragma unroll
      for (int c = 0; c < kChannels; ++c) ring[head + c * kWarp] = Math::finish(across.sums[c]);
    }

    PixelSums<Math, kChannels> down;
    int slot = head - count * kSlot;
    if (slot < 0) slot += ring_size;
#pragma unroll 1
    for (int tap = 0; tap < count; ++tap, slot = after(slot))
      down.add(shared.down[tap * kWarp + row], ring + slot, kWarp);
    if (!stores) continue;
    std::array<T, kChannels> pixel;
#pragma unroll
    for (int c = 0; c < kChannels; ++c) pixel[c] = as_element<T>(Math::finish(down.sums[c]));
    __builtin_assume(__isGlobal(to));
    resizing.store(to, job.y.channel_step, pixel);
  }
}

template <class T, class Math>
__global__ void __launch_bounds__(kWarps* kWarp, kBlocksPerProcessor)
    resize(const __grid_constant__ Jobs<Job> jobs, const __grid_constant__ Resizing resizing,
           int shared_bytes) {
  if (warp_in_grid() >= jobs.warps) return;
  const Job job = jobs.of(warp_in_grid());
  const Strip strip = job.of(warp_in_grid(), job.strip_rows, kWarp);
  const Shared<Math> shared(dynamic_shared() + warp_in_block() * shared_bytes, job.taps);
  const auto weigh = [&](auto* weights, int64_t inputs, int64_t outputs, int64_t first) {
    const Axis axis(inputs, outputs, resizing.sampling);
    const Footprint own = axis.footprint(min(static_cast<int>(first) + lane(), axis.outputs() - 1));
#pragma unroll 1
    for (int tap = 0; tap < own.count; ++tap)
      weights[tap * kWarp + lane()] = Math::weight_of(axis.weight(own, tap));
    return own;
  };
  const Footprint columns = weigh(shared.across, job.x.width, job.y.width, strip.left);
  const Footprint rows = weigh(shared.down, job.x.height, job.y.height, strip.top);
  __syncwarp();
  with_channels(job.x.channels, [&](auto channels) {
    walk_strip<T, Math, decltype(channels)::value>(job, strip, columns, rows, shared, resizing);
  });
}

auto* kernel_for(const Resizing& resizing) {
  if (!resizing.is_bytes) return resize<float, FloatingPoint<>>;
  return resizing.sampling.antialias ? resize<uint8_t, FixedPoint>
                                     : resize<uint8_t, FloatingPoint<>>;
}

}  // namespace

bool fits_cuda_tiles(const Region& region, const Resizing& resizing) {
  // Up to this factor every region does, which spares a large batch the divisions.
  constexpr int64_t kSafe = 4;
  const auto& [x, y, flag] = region;
  return (x.width <= kSafe * y.width && x.height <= kSafe * y.height) ||
         fits_cuda_bytes(region, resizing) ||
         Taps(region, resizing.sampling).shared_bytes(x.channels) <= kMostSharedBytes;
}

void resize_cuda(Call call, std::span<const Region> regions, const Resizing& resizing) {
  std::vector<Region> rest = resize_bytes_cuda(call, regions, resizing);
  const auto enlarged = std::ranges::partition(
      rest, [&](const Region& region) { return !enlarges(region, resizing); });
  enlarge_cuda(call, enlarged, resizing);
  rest.erase(enlarged.begin(), enlarged.end());
  int64_t pixels = 0;
  for (const auto& [x, y, flag] : rest) pixels += y.count * y.height * y.width;
  const int most_rows = rows_to_fill(pixels / kWarp, 4, kWarp);

  JobList<Job> jobs(call, std::ssize(rest));
  int64_t shared_bytes = 0;
  std::vector<Region> wide;
  for (const Region& region : rest) {
    const auto& [x, y, flag] = region;
    Job job{{},
            static_cast<int>(divide_up(y.height, divide_up(y.height, most_rows))),
            Taps(region, resizing.sampling),
            x,
            target_of(region)};
    const int64_t bytes = job.taps.shared_bytes(x.channels);
    if (bytes > kMostSharedBytes) {
      wide.push_back(region);
      continue;
    }
    shared_bytes = std::max(shared_bytes, bytes);
    const int64_t warps = job.cover(y.count, y.height, y.width, job.strip_rows, kWarp);
    jobs.add(job, warps);
  }
  jobs.launch_sharing(kernel_for(resizing), kWarps, shared_bytes, resizing,
                      static_cast<int>(shared_bytes));
  resize_wide_cuda(call, wide, resizing);
}

}  // namespace od::image
