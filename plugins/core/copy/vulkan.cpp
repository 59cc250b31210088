// Chooses a copy's shader.
#include "common/copy/plan.hpp"
#include "common/vulkan/launch.hpp"
#include "core/copy/kernels.hpp"
#include "shaders/byte_tiles.h"
#include "shaders/gather.h"
#include "shaders/planes.h"
#include "shaders/tiles.h"

namespace od::core {
namespace {

using namespace od::vulkan;
using Kind = CopyPlan::Kind;

// kRuns, kSplit and kMerge.
void copy_planes(Call call, const CopyPlan& plan) {
  const bool merges = plan.kind == Kind::kMerge;
  const struct {
    const std::byte *to, *from;
    int64_t extent, plane;
  } constants{plan.to, plan.from, plan.along.extent, plan.across.step[merges ? 1 : 0]};
  bool is_aligned = are_aligned(plan.to + plan.rest.start[0], plan.from + plan.rest.start[1],
                                constants.plane, plan.along.extent * plan.unit);
  for (const CopyPlan::Axis& axis : std::span(plan.rest.axes).first(plan.rest.rank)) {
    is_aligned = is_aligned && are_aligned(axis.step[0], axis.step[1]);
  }
  dispatch_walk(call, kPlanes, specialized(is_aligned, plan.unit, plan.across.extent, merges),
                pieces_of<1>(plan, {kWarpBytes / plan.unit}), kWarps, constants);
}

// False, with nothing queued, for a unit of too many parts.
bool copy_tiles(Call call, const CopyPlan& plan) {
  const int64_t grain = std::min(plan.alignment(), 4);
  const int64_t grains = plan.unit / grain;
  if (grains > 4) return false;
  const int64_t side = plan.unit == 1 ? 128 : (grains == 1 ? 64 : 32);
  const struct {
    const std::byte *to, *from;
    int64_t rows, columns, to_pitch, from_pitch;
  } constants{
      plan.to,           plan.from, plan.along.extent, plan.across.extent, plan.across.step[0],
      plan.along.step[1]};
  const auto tiles = pieces_of<2>(plan, {side, side});
  plan.unit == 1 ? dispatch_walk(call, kByteTiles, {}, tiles, 1, constants)
                 : dispatch_walk(call, kTiles, specialized(grain, grains), tiles, 1, constants);
  return true;
}

void gather(Call call, View to, View from) {
  Walk<2> walk({to, from});
  const int64_t unit = widen_copy(walk, to.item_size(), to.data(), from.data());
  dispatch_walk(call, kGather, specialized(unit), walk, 4 * kThreads,
                std::array{to.data(), from.data()});
}

}  // namespace

void copy_vulkan(Call call, View to, View from) {
  if (to.size() == 0) return;
  const CopyPlan plan(to, from);
  // The general gather is as fast as any, where it can move whole words.
  const bool is_long = plan.along.extent * plan.along.step[0] >= 256;
  const bool is_odd_rows = plan.kind == Kind::kRuns && plan.alignment() < 8;
  if (is_long && (is_odd_rows || plan.kind == Kind::kSplit || plan.kind == Kind::kMerge)) {
    copy_planes(call, plan);
  } else if (plan.kind != Kind::kTiles || !copy_tiles(call, plan)) {
    gather(call, to, from);
  }
}

}  // namespace od::core
