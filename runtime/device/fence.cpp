#include "device/fence.hpp"

#include "device/device.hpp"

namespace od::rt {

Ref<Fence> Fence::obtain(Device& device, uint64_t stream_id) {
  Spares& spares = device.spare_fences();
  Spares::Shelf& shelf = spares.shelves_[stream_id % spares.shelves_.size()];
  Fence* fence = nullptr;
  {
    const std::scoped_lock lock(shelf.mutex);
    fence = shelf.first;
    if (fence != nullptr) shelf.first = fence->next_spare_;
  }
  Ref<Fence> ref(fence);
  if (!ref) {
    ref = Ref<Fence>::adopt(new Fence(device, device.backend().create_event(device.ordinal())));
  }
  ref->stream_id_ = stream_id;
  // Numbered after its work was queued and before it is recorded: so a higher number comes after
  // the work of a lower one, even where two threads share the stream.
  ref->order_ = spares.recorded_.fetch_add(1);
  ref->done_.store(false, std::memory_order_relaxed);
  return ref;
}

Ref<Fence> Fence::record(Device& device, void* stream, uint64_t stream_id) {
  Backend& backend = device.backend();
  Ref<Fence> fence = obtain(device, stream_id);
  backend.record(device.ordinal(), fence->event_, stream);
  return fence;
}

Ref<Fence> Fence::record_all(Device& device) {
  constexpr uint64_t kEveryStream = ~uint64_t{1};
  Backend& backend = device.backend();
  Ref<Fence> fence = obtain(device, kEveryStream);
  backend.record_all(device.ordinal(), fence->event_);
  return fence;
}

bool Fence::is_done() noexcept {
  if (done_.load(std::memory_order_acquire)) return true;
  try {
    if (!device_.backend().is_done(device_.ordinal(), event_)) return false;
    done_.store(true, std::memory_order_release);
  } catch (...) {  // NOLINT(bugprone-empty-catch): waits still ask the backend, and report it
  }
  return true;
}

void Fence::wait_on_host() {
  if (done_.load(std::memory_order_acquire)) return;
  device_.backend().wait_on_host(device_.ordinal(), event_);
  done_.store(true, std::memory_order_release);
}

void Fence::wait_on_stream(void* stream) {
  if (done_.load(std::memory_order_acquire)) return;
  device_.backend().wait_on_stream(device_.ordinal(), event_, stream);
}

void Fence::on_last_release() noexcept {
  if (device_.is_inherited()) return;
  Spares& spares = device_.spare_fences();
  Spares::Shelf& shelf = spares.shelves_[stream_id_ % spares.shelves_.size()];
  const std::scoped_lock lock(shelf.mutex);
  next_spare_ = shelf.first;
  shelf.first = this;
}

}  // namespace od::rt
