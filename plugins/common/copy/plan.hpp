// Sorts a strided copy into one of the few kinds that have a fast kernel on every device.
#pragma once

#include "opdock/kit/shared.hpp"

namespace od {

struct CopyPlan {
  using Axis = Walk<2>::Axis;  // steps are {to, from}

  enum class Kind : uint8_t {
    kRuns,     // `along` is contiguous on both sides; the unit is one byte
    kSplit,    // from interleaved units to `across.extent` planes, 2 to 4, as HWC to CHW
    kMerge,    // from that many planes to interleaved units
    kTiles,    // `along` is contiguous in the destination, and `across` in the source
    kPattern,  // the destination is contiguous over `along`, in groups of `across.extent` units
    kGather    // anything else: units along `along`
  };

  // For tensors that are not empty.
  CopyPlan(View target, View source);

  // The widest power of two, up to 16, that the unit, every step and both addresses divide by.
  [[nodiscard]] int alignment() const;

  Kind kind = Kind::kGather;
  std::byte* to;
  const std::byte* from;
  Bounds bounds;  // of the source
  int64_t unit;   // bytes that stay together: an element, or a few such as a pixel
  Axis along{1, {}};
  Axis across{1, {}};
  Walk<2> rest;  // the other axes; perhaps none
};

// The walk of a kernel that gives each warp or block a piece of the plan: `lengths[0]` steps of
// `along`, and with two lengths, `lengths[1]` of `across`. Its offsets are those of the destination
// and the source, and then the steps that lie before the piece on each axis that was cut.
template <size_t kCuts>
Walk<2 + kCuts> pieces_of(const CopyPlan& plan, const std::array<int64_t, kCuts>& lengths) {
  Walk<2 + kCuts> walk;
  for (size_t cut = 0; cut < kCuts; ++cut) {
    const CopyPlan::Axis& axis = cut == 0 ? plan.along : plan.across;
    auto& pieces = walk.axes[walk.rank++];
    pieces = {divide_up(axis.extent, lengths[cut]),
              {lengths[cut] * axis.step[0], lengths[cut] * axis.step[1]}};
    pieces.step[2 + cut] = lengths[cut];
  }
  for (int at = 0; at < plan.rest.rank; ++at) {
    const CopyPlan::Axis& axis = plan.rest.axes[at];
    walk.axes[walk.rank++] = {axis.extent, {axis.step[0], axis.step[1]}};
  }
  walk.start = {plan.rest.start[0], plan.rest.start[1]};
  return walk;
}

}  // namespace od
