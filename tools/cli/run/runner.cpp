#include "run/runner.hpp"

#include "console.hpp"
#include "run/explain.hpp"

namespace od::cli {
namespace {

size_t count_arguments(const std::vector<Slot>& slots) {
  return slots.empty() ? 0 : slots.back().index + 1;
}

}  // namespace

Tensor Runner::move_to(DLDevice device, Tensor tensor, std::string_view what) const {
  if (same(tensor.device(), device)) return tensor;
  Tensor moved = tensor.to(device);
  if (explains_) print(explain_transfer(what, tensor, device));
  return moved;
}

// Brings the inputs to where the step reads them, and lays them out for od_run_batch.
std::vector<const od_tensor*> Runner::gather(const Step& step, std::vector<Tensor>& inputs) const {
  std::vector<const od_tensor*> table(count_arguments(step.inputs) * step.batch_size);
  for (size_t at = 0; at < inputs.size(); ++at) {
    const Slot& slot = step.inputs[at];
    if ((slot.arg->flags & (OD_ARG_HOST | OD_ARG_SHAPE_ONLY)) == 0) {
      inputs[at] = move_to(step.device, std::move(inputs[at]),
                           text("input '", slot.arg->name, "' of ", step.name()));
    }
    const bool is_shared = (slot.arg->flags & OD_ARG_PER_BATCH) != 0;
    std::fill_n(&table[slot.index * step.batch_size + slot.sample], is_shared ? step.batch_size : 1,
                inputs[at].get());
  }
  return table;
}

std::vector<Tensor> Runner::run(const Step& step, std::vector<Tensor> inputs,
                                std::string_view file) const {
  const std::vector<const od_tensor*> table = gather(step, inputs);
  const size_t num_outputs = count_arguments(step.outputs);
  std::vector<od_tensor*> made(num_outputs * step.batch_size);
  std::vector<Tensor> outputs;
  outputs.reserve(step.outputs.size());

  const od_random_key key{sizeof(od_random_key), seed_.value_or(0), 0, step.position, nullptr};
  od_explanation* account = nullptr;
  RunOptions options;
  options.fallback = fallback_;
  options.key = seed_ ? &key : nullptr;
  options.explanation = explains_ ? &account : nullptr;
  check(od_run_batch(step.prepared.get(), static_cast<int64_t>(step.batch_size), table.data(),
                     static_cast<int32_t>(count_arguments(step.inputs)), made.data(),
                     static_cast<int32_t>(num_outputs), &options));

  const Explanation explanation(account);
  for (const Slot& slot : step.outputs) {
    outputs.emplace_back(made[slot.index * step.batch_size + slot.sample]);
  }
  if (explanation) print(explain_step(step, file, *explanation, outputs));
  return outputs;
}

}  // namespace od::cli
