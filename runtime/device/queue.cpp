#include "device/queue.hpp"

#include <memory>

#include "device/devices.hpp"
#include "support/sized.hpp"

namespace od::rt {
namespace {

struct HeldByGraph final : Resource {
  std::vector<Ref<Resource>> objects;
};

thread_local const Queue* collecting = nullptr;

}  // namespace

Queue::Queue(Device& device, void* stream, std::pmr::memory_resource& memory)
    : device_(device),
      stream_(stream),
      state_(device.backend().inspect(device.ordinal(), stream)),
      held_(&memory) {}

Queue::~Queue() {
  try {
    commit();
  } catch (const std::bad_alloc&) {
    // The work cannot be noted. What it needs may end once it has run, or else never.
    if (!is_capturing() && device_.drain()) return;
    for (Held& held : held_) (void)held.object.detach();
  } catch (...) {  // NOLINT(bugprone-empty-catch): a failed device does no more work
  }
}

void Queue::use(Storage* storage, Access access) {
  if (storage == nullptr) return;
  if (!held_.empty() && held_.back().object.get() == storage && held_.back().access == access) {
    return;
  }
  storage->order(*this, access);
  hold(*storage, access);
}

void Queue::hold(Resource& object, Access access) {
  constexpr size_t kUsual = 8;
  held_.reserve(kUsual);
  held_.push_back({Ref<Resource>(&object), access});
}

Ref<Storage> Queue::allocate(Memory kind, size_t bytes) {
  if (is_capturing()) return allocate_unpooled(device_, kind, std::max<size_t>(bytes, 1));
  return device_.pool(kind).allocate(bytes, stream_id());
}

void Queue::wait_for(Fence& fence) {
  if (is_capturing()) {
    if (!fence.is_done()) refuse_in_capture("waiting for a tensor's earlier work");
  } else if (!fence.is_on(device_, stream_id())) {
    fence.wait_on_stream(stream_);
  }
}

void Queue::commit() {
  if (held_.empty()) return;
  if (!is_capturing()) {
    fence();
    return;
  }
  auto gift = std::make_unique<HeldByGraph>();
  for (const Held& held : held_) gift->objects.push_back(held.object);
  const auto end = [](void* data) { retire(static_cast<HeldByGraph*>(data)); };
  device_.backend().give_to_graph(device_.ordinal(), stream_, end, gift.get());
  (void)gift.release();  // NOLINT(bugprone-unused-return-value): the graph has it
  held_.clear();
}

Ref<Fence> Queue::fence() {
  refuse_in_capture("waiting for the stream");
  Ref<Fence> fence = Fence::record(device_, stream_, stream_id());
  for (const Held& held : held_) held.object->stamp(fence, held.access);
  held_.clear();
  return fence;
}

void Queue::collect(Sweep sweep) const noexcept {
  if (is_capturing()) return;
  const Queue* outer = std::exchange(collecting, this);
  rt::collect(sweep);
  collecting = outer;
}

bool Queue::is_collecting_on(const Device& device, uint64_t stream_id) {
  return collecting != nullptr && &collecting->device_ == &device &&
         collecting->stream_id() == stream_id;
}

void Queue::refuse_in_capture(std::string_view what) const {
  if (is_capturing()) {
    fail(OD_ERROR_UNSUPPORTED, what, " is not possible while the stream is captured into a graph");
  }
}

Queues::Queues(const od_stream* stream, std::pmr::memory_resource& memory, HostCache* host_cache)
    : memory_(memory), host_cache_(host_cache) {
  stream_.device = {kDLCPU, 0};
  if (stream == nullptr) return;
  stream_ = read_stream(*stream);
  stream_.device = home_of(stream_.device);
}

Queue& Queues::on(Device& device) {
  for (std::optional<Queue>& queue : queues_) {
    if (!queue) {
      queue.emplace(device, same(stream_.device, device.id()) ? stream_.handle : nullptr, memory_);
      if (&queue == queues_.data()) queue->collect(Sweep::kQuick);
    }
    if (&queue->device() == &device) return *queue;
  }
  fail(OD_ERROR_UNSUPPORTED, "one call cannot use more than ", queues_.size(), " devices");
}

std::optional<DLDevice> Queues::stream_device() const {
  if (stream_.device.device_type == kDLCPU) return std::nullopt;
  return stream_.device;
}

void Queues::commit() {
  for (std::optional<Queue>& queue : queues_) {
    if (queue) queue->commit();
  }
}

}  // namespace od::rt
