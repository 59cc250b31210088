// Stages the tables of dispatches in a ring of mapped buffers, which grows until none has to wait.
#pragma once

#include <deque>

#include "backends/vulkan/heap.hpp"
#include "backends/vulkan/timeline.hpp"

namespace od::rt::vk {

class Ring {
 public:
  Ring(const Link& link, Timeline& timeline) : link_(link), timeline_(timeline) {}

  // Returns the address of a copy that lasts until `point`. Only inside Timeline::queue.
  uint64_t stage(const void* data, uint64_t bytes, uint64_t point);

 private:
  struct Part {
    std::unique_ptr<Buffer> buffer;
    uint64_t used = 0;
    uint64_t point = 0;  // of its last reader

    [[nodiscard]] uint64_t bytes() const { return buffer->described().bytes; }
  };

  void advance(uint64_t bytes, uint64_t point);

  const Link& link_;
  Timeline& timeline_;
  std::deque<Part> parts_;  // the last is being filled
};

}  // namespace od::rt::vk
