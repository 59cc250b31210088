#include "graph/results.hpp"

#include "tensor/batches.hpp"
#include "tensor/transfer.hpp"

namespace od::rt {

std::span<od_tensor*> Results::row_of(size_t output) const {
  const bool is_per_batch =
      run_.definition.values[run_.definition.outputs[output].value].is_per_batch;
  return {outputs_.data() + output * run_.batch_size,
          static_cast<size_t>(is_per_batch ? 1 : run_.batch_size)};
}

void Results::check() const {
  for (size_t at = 0; at < run_.definition.outputs.size(); ++at) {
    const std::span<od_tensor*> given = row_of(at);
    if (given.empty()) continue;
    if (run_.batch_size == 0) fail(OD_ERROR_VALUE, "graph: the batch is empty; expected a sample");
    const auto missing = std::ranges::count(given, nullptr);
    if (missing == 0 || missing == std::ssize(given)) continue;
    fail(OD_ERROR_VALUE, "graph: output '", run_.definition.outputs[at].name,
         "' is given for some samples; give it for all or none");
  }
}

std::span<od_tensor*> Results::given_for(size_t step, int slot) const {
  const Schedule& schedule = *run_.schedule;
  const std::vector<int>& all = schedule.outputs;
  if (step + 1 != schedule.steps.size() || std::ranges::count(all, slot) != 1 ||
      !std::ranges::all_of(all, [this](int one) { return is_result(one); })) {
    return {};
  }
  const std::span<od_tensor*> given = row_of(std::ranges::find(all, slot) - all.begin());
  const bool fits = given[0] != nullptr && given[0]->version.major == DLPACK_MAJOR_VERSION &&
                    same(home_of(given[0]->dl_tensor.device), schedule.slots[slot].device->id());
  return fits ? given : std::span<od_tensor*>();
}

void Results::publish(Part& batch) const {
  const Schedule& schedule = *run_.schedule;
  std::vector<std::vector<TensorPtr>> results(schedule.outputs.size());
  for (size_t at = 0; at < results.size(); ++at) {
    const int slot = schedule.outputs[at];
    const std::span<od_tensor*> row = row_of(at);
    Samples& samples = batch.slots[slot];
    if (row[0] != nullptr && row[0] == samples[0] && is_result(slot)) continue;
    if (samples.owned.size() == row.size() && std::ranges::count(samples.owned, TensorPtr()) == 0) {
      if (row[0] == nullptr) results[at].swap(samples.owned);
      continue;
    }
    std::vector<const od_tensor*> all(row.size());
    for (size_t sample = 0; sample < all.size(); ++sample) all[sample] = samples[sample];
    results[at] = copy_batch(run_.queues, *schedule.slots[slot].device, all);
  }
  run_.queues.commit();
  for (size_t at = 0; at < results.size(); ++at)
    fill_given(at, batch.slots[schedule.outputs[at]], results[at]);
  for (size_t at = 0; at < results.size(); ++at) {
    const std::span<od_tensor*> row = row_of(at);
    if (row[0] != nullptr) continue;
    std::ranges::transform(results[at], row.begin(),
                           [](TensorPtr& result) { return Tensor::give(std::move(result)); });
  }
}

void Results::fill_given(size_t output, const Samples& samples,
                         const std::vector<TensorPtr>& copies) const {
  const std::span<od_tensor*> row = row_of(output);
  for (int64_t sample = 0; sample < std::ssize(row) && row[0] != nullptr; ++sample) {
    const od_tensor* result = copies.empty() ? samples[sample] : copies[sample]->get();
    try {
      if (result != row[sample]) checked_copy(row[sample], result, run_.options.stream);
    } catch (...) {
      throw Failure::current().about(
          text("graph: output '", run_.definition.outputs[output].name, "'"));
    }
  }
}

}  // namespace od::rt
