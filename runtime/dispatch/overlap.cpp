#include "dispatch/overlap.hpp"

#include <algorithm>

namespace od::rt {

Overlaps::Overlaps(const Op& op, Inputs& inputs, std::pmr::memory_resource& memory)
    : ranges_(&memory) {
  ranges_.reserve(inputs.table().cells().size());
  for (int index = 0; index < inputs.count(); ++index) {
    if (op.inputs()[index].is(OD_ARG_SHAPE_ONLY)) continue;
    for (int64_t sample = 0; sample < inputs.batch_size(); ++sample) {
      const Operand& input = inputs(index, sample);
      if (input && input.info.bytes > 0) ranges_.push_back({&input, sample, 0});
    }
  }
  std::ranges::sort(ranges_, {}, [](const Range& range) { return range.input->info.low; });
  uintptr_t reach = 0;
  for (Range& range : ranges_) range.reach = reach = std::max(reach, range.input->info.high);
}

Overlaps::Kind Overlaps::of(const Operand& output, int64_t sample) {
  if (output.info.low >= gap_low_ && output.info.high <= gap_high_) return Kind::kNone;
  Kind kind = Kind::kNone;
  auto range = std::ranges::partition_point(
      ranges_, [&](const Range& other) { return other.input->info.low < output.info.high; });
  gap_low_ = range != ranges_.begin() ? std::prev(range)->reach : 0;
  gap_high_ = range != ranges_.end() ? range->input->info.low : UINTPTR_MAX;
  while (range != ranges_.begin() && std::prev(range)->reach > output.info.low) {
    --range;
    if (!range->input->info.overlaps(output.info)) continue;
    if (range->sample != sample || !same_elements(range->input->view(), output.view())) {
      return Kind::kOther;
    }
    kind = Kind::kInPlace;
  }
  return kind;
}

}  // namespace od::rt
