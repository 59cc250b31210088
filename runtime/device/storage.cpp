#include "device/storage.hpp"

#include <algorithm>

#include "device/device.hpp"
#include "device/queue.hpp"
#include "support/recycled.hpp"

namespace od::rt {
namespace {

class Unpooled final : public Storage, public Recycled<Unpooled> {
 public:
  Unpooled(Device& device, Memory kind, size_t bytes) : device_(device), kind_(kind) {
    allocate(device, kind, bytes);
  }
  ~Unpooled() override { device_.free(kind_, data_); }

 private:
  Device& device_;
  Memory kind_;
};

}  // namespace

void Storage::allocate(Device& device, Memory kind, size_t bytes) {
  data_ = device.allocate(kind, bytes);
  if (kind == Memory::kDevice) buffer_ = device.backend().buffer_of(device.ordinal(), data_);
  if (kind == Memory::kPinned) pinned_for_ = &device;
}

void Storage::order(Queue& queue, Access access) {
  each_hazard(access, [&queue](Fence& fence) { queue.wait_for(fence); });
  if (queue.is_capturing()) return;
  const std::scoped_lock lock(consumers_mutex_);
  for (const Consumer& consumer : consumers_) {
    const bool both_read = access == Access::kRead && consumer.access == Access::kRead;
    if (both_read || consumer.stream_id == queue.stream_id()) continue;
    if (consumer.is_transient) {
      queue.wait_for(*Fence::record_all(queue.device()));
      continue;
    }
    Queue other(queue.device(), consumer.stream);
    if (!other.is_capturing()) queue.wait_for(*other.fence());
  }
}

void Storage::add_consumer(const Consumer& consumer) {
  const std::scoped_lock lock(consumers_mutex_);
  consumers_.push_back(consumer);
}

void Storage::remove_consumer(const Consumer& consumer) noexcept {
  const std::scoped_lock lock(consumers_mutex_);
  consumers_.erase(std::ranges::find(consumers_, consumer));
}

Ref<Storage> allocate_unpooled(Device& device, Memory kind, size_t bytes) {
  return make_ref<Unpooled>(device, kind, bytes);
}

}  // namespace od::rt
