#include "backends/vulkan/timeline.hpp"

namespace od::rt::vk {
namespace {

constexpr uint64_t kFewBatches = 2;  // one that runs, and one that is ready to
constexpr size_t kMostBatches = 256;
constexpr int kMostGathered = 64;
constexpr std::chrono::microseconds kLongestPoll(500);

constexpr VkPipelineStageFlags kStages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags kReads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

}  // namespace

Timeline::Timeline(const Link& link, VkQueue queue)
    : link_(link), progress_(link, queue), pool_(link) {
  const VkCommandPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                     .queueFamilyIndex = link.app.queue_family};
  VkCommandPool pool = VK_NULL_HANDLE;
  check(link.api.CreateCommandPool(link.device, &info, nullptr, &pool), "to make a command pool");
  pool_.handle = pool;
  submitter_ = std::thread([this] { submit_when_idle(); });
}

void Timeline::check_alive() const {
  check_failure();
  check_validation();
}

void Timeline::check_progress(VkResult result) {
  if (result == VK_ERROR_DEVICE_LOST) failure_ = result;
  check(result, "in queued work");
}

void Timeline::note_done(uint64_t point) {
  uint64_t known = done_.load(std::memory_order_relaxed);
  while (known < point && !done_.compare_exchange_weak(known, point)) {
  }
}

bool Timeline::is_done(uint64_t point) {
  if (point <= done_.load(std::memory_order_acquire)) return true;
  check_failure();
  uint64_t reached = 0;
  check_progress(progress_.read(reached));
  note_done(reached);
  return point <= reached;
}

void Timeline::wait_for_submitted(uint64_t point) {
  if (point <= done_.load(std::memory_order_acquire)) return;
  check_progress(progress_.await(point));
  note_done(point);
}

std::unique_lock<std::mutex> Timeline::lock_unpaused() {
  std::unique_lock lock(mutex_);
  has_resumed_.wait(lock, [this] { return !pause_; });
  check_failure();
  return lock;
}

void Timeline::submit_up_to(uint64_t point) {
  std::unique_lock lock(mutex_);
  has_resumed_.wait(lock, [&] { return !pause_ || point <= submitted_; });
  check_failure();
  if (point > submitted_) submit({}, {});
}

void Timeline::wait_on_host(uint64_t point) {
  submit_up_to(point);
  // A sleeping thread wakes tens of microseconds late, which matters after short work.
  const auto limit = std::chrono::steady_clock::now() + kLongestPoll;
  while (!is_done(point) && std::chrono::steady_clock::now() < limit) std::this_thread::yield();
  wait_for_submitted(point);
  check_alive();
}

VkCommandBuffer Timeline::open() {
  check_alive();
  const DeviceApi& api = link_.api;
  if (!is_open_) {
    if (batches_.size() >= kMostBatches) wait_for_submitted(batches_.front().point);
    if (!batches_.empty() && is_done(batches_.front().point)) {
      batches_.push_back(batches_.front());
      batches_.pop_front();
    } else {
      const VkCommandBufferAllocateInfo info{
          .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
          .commandPool = pool_.handle,
          .commandBufferCount = 1};
      VkCommandBuffer made = VK_NULL_HANDLE;
      check(api.AllocateCommandBuffers(link_.device, &info, &made), "to make a command buffer");
      batches_.push_back({made, 0});
    }
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                         .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    check(api.BeginCommandBuffer(batches_.back().commands, &begin), "to record commands");
    batches_.back().point = submitted_ + 1;
    queued_.store(submitted_ + 1, std::memory_order_release);
    is_open_ = true;
  }
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, kWrites,
                                kReads | kWrites};
  api.CmdPipelineBarrier(batches_.back().commands, kStages, kStages, 0, 1, &barrier, 0, nullptr, 0,
                         nullptr);
  return batches_.back().commands;
}

void Timeline::close() {
  if (++gathered_ >= kMostGathered && !pause_) submit({}, {});
  check_validation();
}

void Timeline::send() {
  const std::scoped_lock lock(mutex_);
  if (!is_open_ || pause_ || (is_watched_ && !is_finished_)) return;
  if (is_finished_ || submitted_ < kFewBatches || is_done(submitted_ + 1 - kFewBatches)) {
    submit({}, {});
  } else {
    is_watched_ = true;
    has_task_.notify_one();
  }
}

void Timeline::submit(Semaphore wait, Semaphore signal) {
  const std::array semaphores{progress_.handle(), signal.handle};
  const std::array values{submitted_ + 1, signal.value};
  const uint32_t waits = wait.handle != VK_NULL_HANDLE ? 1 : 0;
  const uint32_t signals = signal.handle != VK_NULL_HANDLE ? 2 : 1;
  const VkTimelineSemaphoreSubmitInfo points{VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                             nullptr,
                                             waits,
                                             &wait.value,
                                             signals,
                                             values.data()};
  const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  VkCommandBuffer commands = is_open_ ? batches_.back().commands : VK_NULL_HANDLE;
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &points,
                          .waitSemaphoreCount = waits,
                          .pWaitSemaphores = &wait.handle,
                          .pWaitDstStageMask = &all,
                          .commandBufferCount = is_open_ ? 1U : 0U,
                          .pCommandBuffers = &commands,
                          .signalSemaphoreCount = signals,
                          .pSignalSemaphores = semaphores.data()};
  gathered_ = 0;
  is_watched_ = false;
  VkResult result = VK_SUCCESS;
  if (std::exchange(is_open_, false)) result = link_.api.EndCommandBuffer(commands);
  if (result == VK_SUCCESS) result = progress_.submit(info);
  if (result < VK_SUCCESS) {
    // Calls that have returned lose their commands. From now on the device counts as idle.
    (void)progress_.await(submitted_);
    failure_ = result;
    check(result, "to submit work");
  }
  queued_.store(++submitted_, std::memory_order_release);
}

void Timeline::submit_when_idle() noexcept {
  std::unique_lock lock(mutex_);
  while (true) {
    has_task_.wait(lock, [this] { return pause_ || is_watched_ || is_finished_; });
    if (is_finished_ && !pause_) return;
    const uint64_t before = submitted_;
    const auto pause = pause_;
    lock.unlock();
    (void)progress_.await(pause ? before : before + 1 - kFewBatches);
    if (pause) std::this_thread::sleep_for(*pause);
    lock.lock();
    if (pause) {
      pause_.reset();
      has_resumed_.notify_all();
    }
    try {
      if (submitted_ == before && is_open_ && !pause_) submit({}, {});
    } catch (...) {  // NOLINT(bugprone-empty-catch): the next call throws it
    }
  }
}

void Timeline::wait(Semaphore semaphore) {
  const auto lock = lock_unpaused();
  if (is_open_) submit({}, {});
  submit(semaphore, {});
}

void Timeline::wait(Timeline& other, uint64_t point) {
  if (&other == this || other.is_done(point)) return;
  other.submit_up_to(point);
  wait({other.progress_.handle(), point});
}

void Timeline::signal(Semaphore semaphore) {
  const auto lock = lock_unpaused();
  submit({}, semaphore);
}

void Timeline::pause(uint32_t microseconds) {
  const auto lock = lock_unpaused();
  if (is_finished_) return;
  if (is_open_) submit({}, {});
  // An empty batch, so that waiting for all that is queued waits for the pause.
  (void)open();
  pause_ = std::chrono::microseconds(microseconds);
  has_task_.notify_one();
}

void Timeline::finish() noexcept {
  {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(is_finished_, true)) return;
  }
  has_task_.notify_one();
  try {
    wait_on_host(end());
  } catch (...) {  // NOLINT(bugprone-empty-catch): a failed device does no more work
  }
  submitter_.join();
}

}  // namespace od::rt::vk
