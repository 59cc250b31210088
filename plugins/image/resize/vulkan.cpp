#include "image/normalize/scaling_vulkan.hpp"
#include "image/resize/kernels.hpp"
#include "image/resize/vulkan_weights.hpp"
#include "image/strips_vulkan.hpp"
#include "shaders/resize_tiles.h"
#include "shaders/resize_wide.h"

namespace od::image {
namespace {

using namespace od::vulkan;

constexpr int kTileRows = 32;
constexpr int kMostStripRows = 64;

// As in resize.glsl.
enum class Math : uint8_t { kFixed, kRoundedOnce, kFloats };

struct Job : StripJob {
  AxisTable across, down;
};

// The taps of a shader that is unrolled for them, or 0.
int unrolled_taps(const Images& x, int taps) {
  for (const int unrolled : {1, 2, 4, 6, 8, 12, 16}) {
    if (unrolled >= taps) return unrolled <= std::min(x.width, x.height) ? unrolled : 0;
  }
  return 0;
}

// The most output rows whose inputs fit in a tile; at least one.
int rows_in_tile(const Axis& down, int taps) {
  const double more = (kTileRows - 1 - taps) / down.scale();
  return 1 + static_cast<int>(std::clamp<double>(more, 0, kMostStripRows));
}

}  // namespace

bool fits_vulkan_tiles(const Region& region, const Resizing& resizing) {
  // Up to this factor every region does, which spares a large batch the divisions.
  constexpr int64_t kSafe = kMostLaneTaps / 4 - 1;
  const auto& [x, y, flag] = region;
  if (x.width <= kSafe * y.width && x.height <= kSafe * y.height) return true;
  return std::max(taps_of({x.width, y.width, resizing.sampling}),
                  taps_of({x.height, y.height, resizing.sampling})) <= kMostLaneTaps;
}

void resize_vulkan(Call call, std::span<const Region> regions, const Resizing& resizing) {
  if (regions.empty()) return;
  const Sampling sampling = resizing.sampling;
  Math math = sampling.antialias ? Math::kFixed : Math::kRoundedOnce;
  if (!resizing.is_bytes) math = Math::kFloats;
  const int format = resizing.normalizes ? static_cast<int>(resizing.scaling.type) : -1;
  const bool has_factor = resizing.is_bytes && resizing.scaling.has_byte_factors;
  int64_t pixels = 0;
  for (const auto& [x, y, flag] : regions) pixels += y.count * y.height * y.width;
  const int most_rows = rows_to_fill(pixels / kWarp, 4, kMostStripRows);

  WeightTables tables(call, 2 * std::ssize(regions), sampling, math == Math::kFixed);
  JobList<Job> tiles(call, std::ssize(regions));
  JobList<Job> wide(call, std::ssize(regions));
  for (const Region& region : regions) {
    const auto& [x, y, flag] = region;
    const Axis across(x.width, y.width, sampling);
    const Axis down(x.height, y.height, sampling);
    const int taps = std::max(taps_of(across), taps_of(down));
    const int unrolled = math == Math::kFixed ? unrolled_taps(x, taps) : 0;
    Job job{{x, target_of(region)},
            tables.add(across, std::max(unrolled, taps_of(across))),
            tables.add(down, std::max(unrolled, taps_of(down)))};
    const auto variant = specialized(math, x.channels, format, has_factor, unrolled);
    if (taps > kMostLaneTaps) {
      const int64_t groups = job.cut(y.row_elements(), 1);
      wide.add(job, groups * kWarps, false, variant);
    } else {
      job.spread_rows(std::min(most_rows, rows_in_tile(down, job.down.taps)));
      const int64_t warps = job.cut(math == Math::kFixed ? y.width : y.row_elements(), kWarp);
      tiles.add(job, warps, false, variant);
    }
  }
  const struct {
    ScalingConstants scaling;
    const std::byte* tables;
  } constants{ScalingConstants(resizing.scaling), tables.fill()};
  tiles.dispatch(kResizeTiles, constants);
  wide.dispatch(kResizeWide, constants);
}

}  // namespace od::image
