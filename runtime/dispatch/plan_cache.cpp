#include "dispatch/plan_cache.hpp"

namespace od::rt {
namespace {

// A buffer's address and bounds are as much a part of the tensor as `data` is elsewhere.
[[gnu::noinline]] uintptr_t start_in_buffer(const DLTensor& tensor) {
  TensorInfo info;
  return inspect(tensor, info) == nullptr ? info.first : 0;
}

}  // namespace

std::unique_ptr<CachedPlan> CachedPlan::of(const Choice& choice, std::span<const Operand> arguments,
                                           int num_inputs) {
  std::array<Layout, kMostArguments> layouts{};
  for (size_t at = 0; at < arguments.size(); ++at) {
    if (!arguments[at]) continue;
    const DLTensor& tensor = arguments[at].tensor->dl_tensor;
    const TensorInfo& info = arguments[at].info;
    if (tensor.ndim > kMostAxes || info.bytes == 0 || info.low != info.first) return nullptr;
    // As much of its alignment as anything may have asked for.
    const auto item = static_cast<uintptr_t>(item_size(tensor.dtype));
    const uintptr_t needed = std::max<uintptr_t>(item & -item, choice.kernel->alignment);
    const uintptr_t alignment = std::min(needed, info.first & -info.first);
    Layout& layout = layouts[at] = {
        tensor.device, tensor.ndim, tensor.dtype, info.high - info.low, alignment - 1, 0, {}};
    for (int axis = 0; axis < tensor.ndim; ++axis)
      layout.axes[axis] = {tensor.shape[axis], tensor.strides[axis]};
    for (size_t other = 0; other < at && std::cmp_greater_equal(at, num_inputs); ++other) {
      if (!arguments[other] || !info.overlaps(arguments[other].info)) continue;
      if (info.first != arguments[other].info.first) return nullptr;
      layout.coincides |= 1U << other;
    }
  }
  auto plan = std::make_unique<CachedPlan>();
  plan->choice_ = choice;
  plan->num_inputs_ = num_inputs;
  plan->num_outputs_ = arguments.size() - num_inputs;
  plan->layouts_.assign(layouts.begin(), layouts.begin() + arguments.size());
  return plan;
}

[[gnu::always_inline]] inline uintptr_t CachedPlan::Layout::start_of(
    const od_tensor* tensor) const {
  if (tensor == nullptr || tensor->version.major != DLPACK_MAJOR_VERSION) return 0;
  const DLTensor& given = tensor->dl_tensor;
  if (std::bit_cast<uint64_t>(given.device) != std::bit_cast<uint64_t>(device) ||
      given.ndim != ndim ||
      std::bit_cast<uint32_t>(given.dtype) != std::bit_cast<uint32_t>(dtype) ||
      std::bit_cast<intptr_t>(given.data) <= 0) {
    return 0;
  }
  const int64_t* length = given.shape;
  const int64_t* stride = given.strides;
  if (length == nullptr || stride == nullptr) [[unlikely]] {
    if (ndim != 0) return 0;
  }
  for (const Axis* axis = axes.data(); axis->length != 0; ++axis) {
    if (*length++ != axis->length || *stride++ != axis->stride) return 0;
  }
  auto start = std::bit_cast<uintptr_t>(given.data);
  if (is_in_buffer(device)) [[unlikely]] {
    start = start_in_buffer(given);
  } else if (given.byte_offset != 0) {
    return 0;
  }
  return (start & misalignment) == 0 ? start : 0;
}

bool CachedPlan::covers(std::span<const od_tensor* const> inputs,
                        std::span<od_tensor* const> outputs) const {
  if (inputs.size() != num_inputs_ || outputs.size() != num_outputs_) return false;
  std::array<uintptr_t, kMostArguments> starts;
  const Layout* const layouts = layouts_.data();
  size_t at = 0;
  for (const od_tensor* input : inputs) {
    const bool is_left_out = layouts[at].ndim == kLeftOut;
    starts[at] = is_left_out ? 0 : layouts[at].start_of(input);
    if (is_left_out ? input != nullptr : starts[at] == 0) return false;
    ++at;
  }
  for (const od_tensor* output : outputs) {
    const Layout& layout = layouts[at];
    const uintptr_t start = starts[at] = layout.start_of(output);
    if (start == 0 || (output->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) return false;
    for (size_t other = 0; other < at; ++other) {
      if (starts[other] >= start + layout.span || start >= starts[other] + layouts[other].span)
        continue;
      if (starts[other] != start || (layout.coincides >> other & 1) == 0) return false;
    }
    ++at;
  }
  return true;
}

PlanCache::~PlanCache() {
  for (const auto& slot : plans_) delete slot.load();
}

void PlanCache::offer(std::unique_ptr<CachedPlan> plan) {
  for (auto& slot : plans_) {
    const CachedPlan* none = nullptr;
    if (plan && slot.compare_exchange_strong(none, plan.get())) {
      (void)plan.release();  // NOLINT(bugprone-unused-return-value): the slot has it
    }
  }
}

}  // namespace od::rt
