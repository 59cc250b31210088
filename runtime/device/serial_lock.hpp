// Lets code that is not thread-safe run on one thread at a time, and its device work in that order.
#pragma once

#include "device/queue.hpp"

namespace od::rt {

// A forked child finds it free.
class SerialLock {
 public:
  // Holds the lock. `queue` is where the holder will queue work, or null on the host.
  class Turn {
   public:
    Turn(SerialLock& lock, Queue* queue);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    SerialLock& lock_;
    Queue* queue_;
  };

  // Whether this thread has a turn at any. It must then wait for no other, which may be the same.
  static bool is_in_turn();

 private:
  void acquire();
  void release();

  std::atomic<uint32_t> holder_{0};  // 0, or the holder's fork generation plus 1
  const Device* last_device_ = nullptr;
  Ref<Fence> last_work_;
};

}  // namespace od::rt
