#include "graph/dense_outputs.hpp"

#include "graph/checks.hpp"
#include "tensor/batches.hpp"
#include "tensor/transfer.hpp"

namespace od::rt {

// The first part may be one huge image among small ones. So the buffer is made only once it is
// modest, or an eighth of the batch has had its shape.
std::vector<TensorPtr> DenseOutputs::provide(int slot, Device& device,
                                             std::span<const int64_t> members,
                                             std::span<const Shape> shapes) {
  const int64_t count = run_.batch_size, bytes = bytes_of(shapes[0]);
  if (std::ssize(members) == count || std::ranges::count(run_.schedule->outputs, slot) == 0)
    return {};
  Buffer& buffer = buffers_[slot];
  if (buffer.samples == 0) buffer.shape = shapes[0];
  buffer.samples += std::ssize(shapes);
  buffer.is_ragged =
      buffer.is_ragged || !are_uniform(shapes) || !same_shapes(shapes[0], buffer.shape);
  if (buffer.is_ragged || bytes > INT64_MAX / 4 / count) return {};
  if (!buffer.storage) {
    if (bytes * count > run_.context.part_bytes && 8 * buffer.samples < count) return {};
    buffer.storage = allocate_storage(run_.queues, device, Memory::kDevice, bytes * count);
  }
  std::vector<TensorPtr> tensors;
  tensors.reserve(members.size());
  for (const int64_t member : members) {
    tensors.push_back(
        std::make_unique<Tensor>(buffer.storage, member * bytes, buffer.shape, device.id()));
  }
  return tensors;
}

void DenseOutputs::finish(Part& batch) {
  for (size_t at = 0; at < run_.schedule->outputs.size(); ++at) {
    const int slot = run_.schedule->outputs[at];
    Samples& samples = batch.slots[slot];
    if (samples.is_shared) continue;
    try {
      (void)check_samples(samples.list, text("output '", run_.definition.outputs[at].name, "'"));
    } catch (...) {
      Failure failure = Failure::current();
      for (Cause& cause : failure.causes()) cause.is_of_batch = true;
      throw run_.about("graph", batch.members, std::move(failure));
    }
    if (!samples.owned.empty()) gather(slot, samples);
  }
  run_.queues.commit();
}

void DenseOutputs::gather(int slot, Samples& samples) {
  if (!have_one_shape(samples.list) || lie_back_to_back(samples.list)) return;
  Device& device = *run_.schedule->slots[slot].device;
  const Buffer& buffer = buffers_[slot];
  if (!buffer.storage || !same_shapes(buffer.shape, Shape(View(samples.list[0])))) {
    samples = Samples(copy_batch(run_.queues, device, samples.list));
    return;
  }
  for (int64_t at = 0; at < run_.batch_size; ++at) {
    const Tensor& made = *Tensor::from(samples.list[at]);
    if (made.storage() == buffer.storage.get()) continue;
    auto placed =
        std::make_unique<Tensor>(buffer.storage, at * made.info().bytes, buffer.shape, device.id());
    copy(run_.queues, placed->operand(), made.operand());
    samples.list[at] = placed->get();
    samples.owned[at] = std::move(placed);
  }
}

}  // namespace od::rt
