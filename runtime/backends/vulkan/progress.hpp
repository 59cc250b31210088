// The timeline semaphore that a queue's submissions raise, and every call that names it.
//
// The validation layer (seen in 1.3.239) changes its record of a semaphore under a shared lock, and
// can crash when two threads name one at once. So under that layer these calls take turns.
#pragma once

#include <mutex>

#include "backends/vulkan/link.hpp"

namespace od::rt::vk {

// Any thread.
class Progress {
 public:
  Progress(const Link& link, VkQueue queue);

  [[nodiscard]] VkSemaphore handle() const { return semaphore_.handle; }

  VkResult read(uint64_t& value);
  // Holds no other thread back meanwhile.
  VkResult await(uint64_t value);
  // Takes the app's lock for the queue.
  VkResult submit(const VkSubmitInfo& info);

 private:
  std::unique_lock<std::mutex> take_turn();
  VkResult await_for(uint64_t value, uint64_t nanoseconds);

  const Link& link_;
  Owned<VkSemaphore, &DeviceApi::DestroySemaphore> semaphore_;
  VkQueue queue_;
  static inline std::mutex turn_;
};

}  // namespace od::rt::vk
