// A piece of memory that tensors share.
#pragma once

#include <mutex>
#include <vector>

#include "backends/backend.hpp"
#include "device/resource.hpp"

namespace od::rt {

class Queue;

class Storage : public Resource {
 public:
  [[nodiscard]] std::byte* data() const { return data_; }
  // Null unless the memory is in a Vulkan buffer.
  [[nodiscard]] const od_vulkan_buffer* buffer() const { return buffer_; }
  // Null unless the memory is pinned.
  [[nodiscard]] const Device* pinned_for() const { return pinned_for_; }

  // False for imported memory without a deleter: nothing says how long that lasts.
  [[nodiscard]] virtual bool is_owned() const { return true; }

  // Makes `queue` wait for the other streams' work that such an access must come after.
  void order(Queue& queue, Access access);

  // A stream that the memory is exported to: it may have work that the runtime has not seen.
  struct Consumer {
    void* stream;
    uint64_t stream_id;
    Access access;
    bool is_transient;  // `stream` may be gone
    bool operator==(const Consumer&) const = default;
  };
  void add_consumer(const Consumer& consumer);
  void remove_consumer(const Consumer& consumer) noexcept;

 protected:
  // Takes memory from the device, which the subclass frees.
  void allocate(Device& device, Memory kind, size_t bytes);

  std::byte* data_ = nullptr;
  const od_vulkan_buffer* buffer_ = nullptr;

 private:
  const Device* pinned_for_ = nullptr;
  std::mutex consumers_mutex_;
  std::vector<Consumer> consumers_;
};

// Memory straight from the backend, which gets it back at the end.
Ref<Storage> allocate_unpooled(Device& device, Memory kind, size_t bytes);

}  // namespace od::rt
