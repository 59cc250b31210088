// Reuses large blocks of host memory, within one run of a graph or one pass of a loader. A fresh
// block costs a page fault for each page, which is more than most kernels take to fill it.
#pragma once

#include <memory>

#include "device/storage.hpp"

namespace od::rt {

// Any thread. It holds at most a quarter more than was ever in use at once. Memory may outlive it.
class HostCache {
 public:
  // malloc keeps freed blocks for the threads that made them. That speeds up the next run of a
  // graph, but grows without use where each pass has new threads.
  enum class Origin : uint8_t { kHeap, kSystem };

  explicit HostCache(Origin origin);
  HostCache(const HostCache&) = delete;
  HostCache& operator=(const HostCache&) = delete;
  ~HostCache();

  Ref<Storage> allocate(size_t bytes);

 private:
  struct Shelf;
  class Block;

  std::shared_ptr<Shelf> shelf_;
};

}  // namespace od::rt
