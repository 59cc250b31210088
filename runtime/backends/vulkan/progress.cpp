#include "backends/vulkan/progress.hpp"

#include <chrono>
#include <thread>

namespace od::rt::vk {

Progress::Progress(const Link& link, VkQueue queue) : link_(link), semaphore_(link), queue_(queue) {
  const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                       .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
  VkSemaphore semaphore = VK_NULL_HANDLE;
  check(link.api.CreateSemaphore(link.device, &info, nullptr, &semaphore), "to make a semaphore");
  semaphore_.handle = semaphore;
}

std::unique_lock<std::mutex> Progress::take_turn() {
  return link_.is_validated ? std::unique_lock(turn_) : std::unique_lock<std::mutex>();
}

VkResult Progress::read(uint64_t& value) {
  const auto turn = take_turn();
  return link_.api.GetSemaphoreCounterValue(link_.device, semaphore_.handle, &value);
}

VkResult Progress::await_for(uint64_t value, uint64_t nanoseconds) {
  const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                 .semaphoreCount = 1,
                                 .pSemaphores = &semaphore_.handle,
                                 .pValues = &value};
  const auto turn = take_turn();
  return link_.api.WaitSemaphores(link_.device, &info, nanoseconds);
}

VkResult Progress::await(uint64_t value) {
  constexpr std::chrono::microseconds kBetweenTurns(100);
  while (true) {
    const VkResult result = await_for(value, link_.is_validated ? 0 : UINT64_MAX);
    if (result != VK_TIMEOUT) return result;
    std::this_thread::sleep_for(kBetweenTurns);
  }
}

VkResult Progress::submit(const VkSubmitInfo& info) {
  const od_vulkan_device& app = link_.app;
  if (app.lock_queue != nullptr) app.lock_queue(app.lock_data);
  auto turn = take_turn();
  const VkResult result = link_.api.QueueSubmit(queue_, 1, &info, VK_NULL_HANDLE);
  turn = {};
  if (app.unlock_queue != nullptr) app.unlock_queue(app.lock_data);
  return result;
}

}  // namespace od::rt::vk
