#include "dispatch/services.hpp"

#include "dispatch/outputs.hpp"
#include "tensor/transfer.hpp"

namespace od::rt {

void RunServices::describe(od_call& call) const {
  call.device = (queue_ != nullptr ? queue_->device() : host_device()).id();
  if (queue_ == nullptr) return;
  call.stream = queue_->stream();
  call.flags = queue_->is_capturing() ? OD_CALL_CAPTURING : 0;
}

void RunServices::count(const char* what, int64_t amount) {
  const std::scoped_lock lock(mutex_);
  if (counts_ != nullptr) counts_->add(what, amount);
}

void* RunServices::device_scratch(Memory kind, size_t bytes) {
  const std::scoped_lock lock(mutex_);
  const Ref<Storage> storage = queue_->allocate(kind, bytes);
  queue_->use(storage.get(), Access::kWrite);
  if (kept_ != nullptr) kept_->push_back(storage);
  return storage->data();
}

const od_tensor* RunServices::allocate_output(int output, int64_t sample, const Shape& shape) {
  return outputs_->allocate(output, sample, shape, mutex_);
}

const od_tensor* RunServices::set_output(int output, int64_t sample, Foreign tensor) {
  return outputs_->set(output, sample, std::move(tensor), mutex_);
}

TensorPtr RunServices::retain(const Operand& operand, const Tensor* owned) {
  const std::scoped_lock lock(mutex_);
  Device& device = find_device(operand.info.device);
  const TensorPtr copy = owned == nullptr ? copy_to(queues_, device, operand) : nullptr;
  TensorPtr kept = (copy ? *copy : *owned).share(DLPACK_FLAG_BITMASK_READ_ONLY);
  // The plugin may use it on another stream before the call ends, and so before the call's own
  // copies into it are noted.
  if (const Queue& queue = queues_.on(device); !queue.is_capturing()) {
    kept->storage()->stamp(Fence::record(device, queue.stream(), queue.stream_id()),
                           Access::kWrite);
  }
  return kept;
}

}  // namespace od::rt
