// Buffers with memory of their own, and pieces of them: drivers allow as few as 4096 allocations.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "backends/vulkan/link.hpp"

namespace od::rt::vk {

enum class Use : uint8_t {
  kDevice,
  kPinned,  // the host writes and reads it
  kTables   // the host writes it, and shaders read it
};

class Buffer {
 public:
  // Null when memory is short.
  static std::unique_ptr<Buffer> make(const Link& link, Use use, uint64_t bytes);

  [[nodiscard]] VkBuffer handle() const { return buffer_.handle; }
  [[nodiscard]] const od_vulkan_buffer& described() const { return described_; }
  // Null for Use::kDevice.
  [[nodiscard]] std::byte* mapped() const { return mapped_; }

 private:
  explicit Buffer(const Link& link) : memory_(link), buffer_(link) {}

  Owned<VkDeviceMemory, &DeviceApi::FreeMemory> memory_;
  Owned<VkBuffer, &DeviceApi::DestroyBuffer> buffer_;
  od_vulkan_buffer described_{};
  std::byte* mapped_ = nullptr;
};

// Its addresses are the device's for Use::kDevice, and otherwise the host's. Any thread.
class Heap {
 public:
  Heap(const Link& link, Use use) : link_(link), use_(use) {}

  // As in Backend. Throws for more than the device allocates at once.
  void* allocate(uint64_t bytes);
  void free(void* memory) noexcept;

  struct Place {
    const Buffer* buffer;  // null for memory that is not the heap's
    uint64_t offset;
  };
  Place find(const void* memory);

 private:
  struct Slab {
    std::unique_ptr<Buffer> buffer;
    std::map<uintptr_t, uint64_t> free, used;  // from each piece's address to its size

    void* take(uint64_t bytes);
  };
  using Slabs = std::map<uintptr_t, Slab>;

  Slabs::iterator slab_of(uintptr_t address);

  const Link& link_;
  Use use_;
  std::mutex mutex_;
  Slabs slabs_;
};

}  // namespace od::rt::vk
