// One caller's use of a stream: orders its work after other streams', and keeps alive what it
// needs.
#pragma once

#include <array>
#include <memory_resource>
#include <optional>
#include <vector>

#include "device/device.hpp"
#include "device/host_cache.hpp"
#include "support/arena.hpp"

namespace od::rt {

// Not for the host device. One thread at a time.
class Queue {
 public:
  Queue(Device& device, void* stream, std::pmr::memory_resource& memory = thread_blocks());
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] void* stream() const { return stream_; }
  [[nodiscard]] void* portable_stream() const { return state_.portable; }
  [[nodiscard]] uint64_t stream_id() const { return state_.id; }
  [[nodiscard]] bool is_capturing() const { return state_.capturing; }

  // Call it before queueing work that touches `storage`, which is null for lent memory.
  void use(Storage* storage, Access access);
  // Keeps the object until the work queued before the next commit is done. Under capture, the
  // graph keeps it.
  void hold(Resource& object, Access access = Access::kRead);

  // Under capture, memory that belongs to the graph and to no pool.
  Ref<Storage> allocate(Memory kind, size_t bytes);

  void wait_for(Fence& fence);

  // Tells what is held about the work queued so far. Records an event only if anything is held.
  void commit();
  // The same, always with an event. Refused under capture.
  Ref<Fence> fence();

  // Ends retired objects, which can use the stream meanwhile. Does nothing under capture.
  void collect(Sweep sweep) const noexcept;
  // Whether this thread is in `collect` of a queue on that stream, which therefore still exists.
  static bool is_collecting_on(const Device& device, uint64_t stream_id);

  // Throws if the stream is capturing: `what` cannot be part of a graph.
  void refuse_in_capture(std::string_view what) const;

 private:
  struct Held {
    Ref<Resource> object;
    Access access;
  };

  Device& device_;
  void* stream_;
  StreamState state_;
  std::pmr::vector<Held> held_;
};

// The queues of one call: the caller's stream for its device, and the default one for any other.
class Queues {
 public:
  Queues(const od_stream* stream, std::pmr::memory_resource& memory,
         HostCache* host_cache = nullptr);

  // Null where host memory comes straight from the system.
  [[nodiscard]] HostCache* host_cache() const { return host_cache_; }
  Queue& on(Device& device);
  // The device of the caller's stream, unless there is none or it is the host.
  [[nodiscard]] std::optional<DLDevice> stream_device() const;
  void commit();

 private:
  od_stream stream_{};
  std::pmr::memory_resource& memory_;
  HostCache* host_cache_;
  std::array<std::optional<Queue>, 3> queues_;
};

}  // namespace od::rt
