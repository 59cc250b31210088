// Short-lived memory that, once a thread is warm, does not come from the heap.
#pragma once

#include <array>
#include <cstddef>
#include <memory_resource>

namespace od::rt {

constexpr size_t kBlockAlignment = 64;

// Aligned blocks. A few freed ones stay with the thread that freed them.
std::pmr::memory_resource& thread_blocks();

// For one call's bookkeeping: the stack first, then thread_blocks.
class Arena : public std::pmr::monotonic_buffer_resource {
 public:
  Arena() : monotonic_buffer_resource(&stack_, sizeof(stack_), &thread_blocks()) {}

 private:
  std::array<std::byte, 4096> stack_;
};

}  // namespace od::rt
