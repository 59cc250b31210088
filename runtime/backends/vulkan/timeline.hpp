// A device's queue. Each submission raises one timeline semaphore, whose values therefore name
// points in the work.
//
// A submission costs more than most commands. So commands go out at once while the device has
// little to do, and otherwise gather in a command buffer that a thread submits when it has.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "backends/vulkan/progress.hpp"

namespace od::rt::vk {

// Any thread. Once work has been lost, every function throws that cause.
class Timeline {
 public:
  Timeline(const Link& link, VkQueue queue);
  ~Timeline() { finish(); }

  // Calls record(commands, point), under a lock, for commands that come after all earlier ones and
  // end at `point`. They may wait for `send`.
  template <class Record>
  void queue(const Record& record) {
    const std::scoped_lock lock(mutex_);
    VkCommandBuffer commands = open();
    record(commands, submitted_ + 1);
    close();
  }

  // Sees to it that what is queued reaches the device, now or as soon as that needs it.
  void send();

  // Where all that is queued ends.
  [[nodiscard]] uint64_t end() const { return queued_.load(std::memory_order_acquire); }
  bool is_done(uint64_t point);
  void wait_on_host(uint64_t point);
  // For a point before that of the commands being recorded.
  void wait_for_submitted(uint64_t point);

  struct Semaphore {
    VkSemaphore handle = VK_NULL_HANDLE;
    uint64_t value = 0;
  };
  void wait(Semaphore semaphore);
  void signal(Semaphore semaphore);
  // Later commands come after that point of another queue.
  void wait(Timeline& other, uint64_t point);
  // Holds later commands back. It waits for an earlier pause, as those above do.
  void pause(uint32_t microseconds);

  // Waits for the queued work, and ends the thread. Later commands are submitted one by one.
  void finish() noexcept;

 private:
  struct Batch {
    VkCommandBuffer commands;
    uint64_t point;
  };

  void check_failure() const { check(failure_, "in queued work"); }
  void check_alive() const;
  void check_progress(VkResult result);
  std::unique_lock<std::mutex> lock_unpaused();
  VkCommandBuffer open();
  void close();
  void submit(Semaphore wait, Semaphore signal);
  void submit_up_to(uint64_t point);
  void submit_when_idle() noexcept;
  void note_done(uint64_t point);

  const Link& link_;
  Progress progress_;
  Owned<VkCommandPool, &DeviceApi::DestroyCommandPool> pool_;
  std::atomic<uint64_t> queued_{0}, done_{0};
  std::atomic<VkResult> failure_{VK_SUCCESS};

  std::mutex mutex_;
  uint64_t submitted_ = 0;
  std::deque<Batch> batches_;  // oldest first
  bool is_open_ = false;       // whether the last batch is still being recorded
  int gathered_ = 0;
  bool is_watched_ = false;                         // whether the thread is to submit it
  std::optional<std::chrono::microseconds> pause_;  // until the thread ends it, none submits
  bool is_finished_ = false;
  std::condition_variable has_task_, has_resumed_;
  std::thread submitter_;
};

}  // namespace od::rt::vk
