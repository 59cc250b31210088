// The memory that the files of one batch are read into.
#pragma once

#include <atomic>
#include <mutex>

#include "tensor/tensor.hpp"

namespace od::rt {

// For a device it is pinned, with the files side by side, so that a few copies upload them all. Any
// thread.
class FileMemory {
 public:
  // With null, it is the host's plain memory.
  explicit FileMemory(Device* device, int64_t room = INT64_MAX) : device_(device), room_(room) {}

  // Null once the room is used up. The file that crosses it still gets its bytes.
  TensorPtr take(int64_t bytes);

 private:
  Device* device_;
  std::atomic<int64_t> room_;
  std::mutex mutex_;
  Ref<Storage> block_;
  int64_t used_ = 0;
};

}  // namespace od::rt
