// The vector loops of the CPU copy, for the processor at hand. Pointers need no alignment.
#pragma once

#include <array>

#include "common/copy/plan.hpp"

namespace od {

// One byte shuffle that moves `groups` groups of a pattern.
struct Shuffle {
  static constexpr int kBytes = 16;
  std::array<uint8_t, kBytes> table{};
  int64_t groups = 0;  // 0 where not even one fits
  int64_t lowest = 0;  // where the loaded bytes start, from the first group's source
};

// Each takes `count` steps along `plan.along`, for a plan of the matching kind.
void split_planes(const CopyPlan& plan, std::byte* to, const std::byte* from, int64_t count);
void merge_planes(const CopyPlan& plan, std::byte* to, const std::byte* from, int64_t count);

// Shuffles `steps` times. Each loads and stores 16 bytes, of which the next overwrites the spare.
void shuffle_groups(const CopyPlan& plan, const Shuffle& shuffle, std::byte* to,
                    const std::byte* from, int64_t steps);

}  // namespace od
