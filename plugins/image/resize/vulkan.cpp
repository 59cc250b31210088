#include "image/normalize/scaling_vulkan.hpp"
#include "image/resize/kernels.hpp"
#include "image/resize/vulkan_weights.hpp"
#include "image/strips_vulkan.hpp"
#include "shaders/resize_bytes.h"
#include "shaders/resize_enlarge.h"
#include "shaders/resize_shrink.h"
#include "shaders/resize_shrink_dots.h"
#include "shaders/resize_tiles.h"
#include "shaders/resize_wide.h"

namespace od::image {
namespace {

using namespace od::vulkan;

constexpr int kTileRows = 16;
constexpr int kMostStripRows = 32;

// As in resize.glsl.
enum class Math : uint8_t { kFixed, kRoundedOnce, kFloats };

struct Job : StripJob {
  AxisTable across, down;
};

struct Axes {
  Axis across, down;
};

struct Taps {
  int across, down;
};

// Of resize_bytes.comp; the second of resize_shrink.comp too.
constexpr int kFewTaps = 8, kMostHeldRows = 32;

// The next numbers of taps that they have a variant for.
Taps rounded_up(Taps taps) {
  const auto round = [](int count) {
    const int step = count == 1 ? 1 : (count <= kFewTaps ? 2 : 4);
    return (count + step - 1) / step * step;
  };
  return {round(taps.across), round(taps.down)};
}

// The variant of resize_shrink.comp for an axis. An output's taps start anywhere in a word, and a
// strip's up to 15 pixels into its row.
struct Shrinking {
  Shrinking(const Axis& across, int taps) : words(2 * divide_up(taps + 3, 8)) {
    const int64_t span = static_cast<int64_t>((kWarp - 1) * across.scale() + 17) / 4 + words;
    pitch = kWarp * divide_up(span, kWarp);
    // It is faster where every lane has a place for what it fetches.
    if (pitch == 3 * kWarp) pitch += kWarp;
  }

  // In its registers, and in 8 KiB.
  [[nodiscard]] bool fits(int64_t channels) const {
    return words <= 18 && pitch * std::max<int64_t>(channels, 2) <= 512;
  }

  int64_t words, pitch = 0;
};

// The most output rows whose inputs fit in a tile; at least one.
int rows_in_tile(const Axis& down, int taps) {
  const double more = (kTileRows - 1 - taps) / down.scale();
  return 1 + static_cast<int>(std::clamp<double>(more, 0, kMostStripRows));
}

}  // namespace

bool fits_vulkan_tiles(const Region& region, const Resizing& resizing) {
  // Up to this factor every region does, which spares a large batch the divisions.
  constexpr int64_t kSafe = kMostLaneTaps / 6 - 1;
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
  const Division division =
      resizing.normalizes ? division_for(resizing.scaling, resizing.is_bytes) : Division::kMended;

  // Regions with few taps all take the most that any has, so that they are one dispatch.
  auto* const axes = call.scratch<Axes>(std::ssize(regions));
  Taps usual{1, 1};
  int64_t pixels = 0;
  for (size_t at = 0; at < regions.size(); ++at) {
    const auto& [x, y, flag] = regions[at];
    axes[at] = {{x.width, y.width, sampling}, {x.height, y.height, sampling}};
    const Taps own{taps_of(axes[at].across), taps_of(axes[at].down)};
    if (std::max(own.across, own.down) <= kFewTaps) {
      usual = {std::max(usual.across, own.across), std::max(usual.down, own.down)};
    }
    pixels += y.count * y.height * y.width;
  }
  const int most_rows = rows_to_fill(pixels / kWarp, 4, kMostStripRows);
  const int most_shared_rows = rows_to_fill(pixels / kWarp * kWarps, 4, 2 * kMostStripRows);

  WeightTables tables(call, 2 * std::ssize(regions), sampling, math == Math::kFixed);
  JobList<Job> bytes(call, std::ssize(regions));
  JobList<Job> shrunk(call, std::ssize(regions));
  JobList<Job> enlarged(call, std::ssize(regions));
  JobList<Job> tiles(call, std::ssize(regions));
  JobList<Job> wide(call, std::ssize(regions));
  for (size_t at = 0; at < regions.size(); ++at) {
    const auto& [x, y, flag] = regions[at];
    const auto& [across, down] = axes[at];
    if (enlarges(regions[at], resizing)) {
      Job job{{x, target_of(regions[at])}, tables.add(across, 2), tables.add(down, 2)};
      job.spread_rows(rows_within(kTileRows, regions[at], kMostStripRows));
      const int64_t groups = job.cut(y.row_elements(), 4 * kThreads);
      enlarged.add(job, groups * kWarps,
                   are_aligned(y.data, y.row_step, y.image_step, y.row_elements()),
                   specialized(math, x.channels));
      continue;
    }
    const Taps own{taps_of(across), taps_of(down)};
    const Taps padded =
        rounded_up({std::max(own.across, usual.across), std::max(own.down, usual.down)});
    const bool is_wide = std::max(own.across, own.down) > kMostLaneTaps;
    const bool holds_rows =
        math == Math::kFixed && padded.down <= std::min<int64_t>(x.height, kMostHeldRows);
    const auto job_with = [&](Taps taps) {
      return Job{{regions[at].x, target_of(regions[at])},
                 tables.add(axes[at].across, taps.across),
                 tables.add(axes[at].down, taps.down)};
    };
    if (holds_rows && padded.across <= std::min<int64_t>(x.width, kFewTaps)) {
      Job job = job_with(padded);
      job.spread_rows(most_rows);
      const int64_t warps = job.cut(y.width, kWarp);
      bytes.add(job, warps, false,
                specialized(math, x.channels, format, division, padded.across, padded.down));
      continue;
    }
    if (const Shrinking variant(across, own.across);
        holds_rows && own.across > kFewTaps && variant.fits(x.channels)) {
      Job job = job_with({own.across, padded.down});
      job.spread_rows(most_shared_rows);
      const int64_t groups = job.cut(y.width, kWarp);
      shrunk.add(job, groups * kWarps, are_aligned(x.data, x.row_step, x.image_step),
                 specialized(math, x.channels, format, division, variant.words, variant.pitch,
                             padded.down));
      continue;
    }
    Job job = job_with(own);
    if (!is_wide) job.spread_rows(std::min(most_rows, rows_in_tile(down, own.down)));
    const int64_t strips = job.cut(y.row_elements(), is_wide ? 1 : kWarp);
    (is_wide ? wide : tiles)
        .add(job, is_wide ? strips * kWarps : strips, false,
             specialized(math, x.channels, format, division));
  }
  const struct {
    ScalingConstants scaling;
    const std::byte* tables;
  } constants{ScalingConstants(resizing.scaling), tables.fill()};
  bytes.dispatch(kResizeBytes, constants);
  if (!shrunk.empty()) {
    const bool has_dots = refusal(call, kResizeShrinkDots) == nullptr;
    shrunk.dispatch(has_dots ? Code(kResizeShrinkDots) : Code(kResizeShrink), constants);
  }
  enlarged.dispatch(kResizeEnlarge, constants);
  tiles.dispatch(kResizeTiles, constants);
  wide.dispatch(kResizeWide, constants);
}

}  // namespace od::image
