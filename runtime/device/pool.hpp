// Keeps freed device or pinned memory for reuse, since drivers allocate slowly and free by waiting.
#pragma once

#include <opdock/device.h>

#include <list>
#include <map>
#include <mutex>

#include "device/storage.hpp"

namespace od::rt {

class Pool {
 public:
  Pool(Device& device, Memory kind, uint64_t cap);

  // Memory that work on that stream can use at once; pinned memory, the host can too.
  Ref<Storage> allocate(size_t bytes, uint64_t stream_id);

  // Frees the idle part of what is cached beyond the cap.
  void set_cap(uint64_t bytes);
  // Waits for all that is cached, and frees it.
  void trim() noexcept;
  od_pool_stats stats();

 private:
  class Block;
  using Blocks = std::list<Block*>;

  Block* take_cached(size_t bytes, uint64_t stream_id);
  void give_back(Block* block) noexcept;
  void evict(uint64_t keep, bool wait) noexcept;

  Device& device_;
  Memory kind_;
  std::mutex mutex_;
  std::map<size_t, Blocks> cached_;  // by size, oldest first
  Blocks used_;
  uint64_t clock_ = 0;
  od_pool_stats stats_;
};

}  // namespace od::rt
