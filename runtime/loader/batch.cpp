#include "loader/batch.hpp"

#include "tensor/batches.hpp"
#include "tensor/exchange.hpp"

namespace od::rt {
namespace {

std::vector<const od_tensor*> pointers_to(const std::vector<TensorPtr>& tensors) {
  std::vector<const od_tensor*> list(tensors.size());
  std::ranges::transform(tensors, list.begin(), [](const TensorPtr& one) { return one->get(); });
  return list;
}

// Null where their shapes differ.
TensorPtr as_dense(Queues& queues, const std::vector<TensorPtr>& samples) {
  const std::vector<const od_tensor*> list = pointers_to(samples);
  if (View(list.front()).rank() == OD_MAX_RANK || !have_one_shape(list)) return nullptr;
  if (lie_back_to_back(list)) return stack_view(list);
  const auto copies = copy_batch(queues, find_device(samples.front()->info().device), list);
  return stack_view(pointers_to(copies));
}

}  // namespace

Batch::Batch(uint32_t of_epoch) : od_batch(sized<od_batch>()) {
  epoch = of_epoch;
  fields = field_list_.data();
  skipped = skip_list_.data();
}

void Batch::set_indices(std::vector<uint64_t> of_samples) {
  indices_ = std::move(of_samples);
  indices = indices_.data();
  count = std::ssize(indices_);
}

void Batch::add_skip(const Sample& sample, const Cause& cause) {
  Skip& skip = skips_.emplace_back();
  skip.own_path = sample.name();
  skip.own_message = cause.message;
  static_cast<od_skip&>(skip) = {sizeof(od_skip), sample.index,
                                 skip.own_path.empty() ? nullptr : skip.own_path.c_str(),
                                 skip.own_message.c_str()};
  skip_list_.insert(skip_list_.end() - 1, &skip);
  skipped = skip_list_.data();
}

Batch::Column& Batch::add_column() {
  Column& field = fields_.emplace_back();
  field.size = sizeof(od_field);
  field_list_.insert(field_list_.end() - 1, &field);
  fields = field_list_.data();
  ++num_fields;
  return field;
}

void Batch::add_field(Queues& queues, std::vector<TensorPtr> samples, bool is_per_batch) {
  Column& field = add_column();
  if (TensorPtr dense = is_per_batch ? std::move(samples[0]) : as_dense(queues, samples)) {
    field.dense = field.tensors.emplace_back(std::move(dense))->get();
    return;
  }
  field.list = pointers_to(samples);
  field.samples = field.list.data();
  std::ranges::move(samples, std::back_inserter(field.tensors));
}

void Batch::add_as_given(std::span<const Sample> samples, size_t index) {
  Column& field = add_column();
  for (const Sample& sample : samples) {
    field.list.push_back(field.tensors.emplace_back(sample.fields[index].tensor)->get());
    field.own_kinds.push_back(sample.fields[index].kind);
  }
  field.samples = field.list.data();
  field.kinds = field.own_kinds.data();
}

}  // namespace od::rt
