// A Vulkan app for opdock to adopt. A message of the validation layer fails the test.
#pragma once

#include <vulkan/vulkan.h>

#include <atomic>
#include <mutex>
#include <opdock/opdock.hpp>
#include <vector>

namespace test {

// Makes Vulkan's functions fail for opdock, and counts some.
struct Faults {
  std::atomic<VkResult> submit{VK_SUCCESS}, allocate{VK_SUCCESS}, wait{VK_SUCCESS};
  std::atomic<int> submissions{0}, allocations{0}, command_buffers{0}, pipelines{0};
  // Waits for a semaphore: those with no time to wait, and the others.
  std::atomic<int> polls{0}, sleeps{0};
  // Calls that named a semaphore while another did. They linger if that is to show.
  std::atomic<int> overlaps{0};
  std::atomic<bool> lingers{false};
};

// One at a time.
class VulkanApp {
 public:
  // Beyond those that any adopted device needs. With kOldForm, Vulkan 1.0's are in
  // pEnabledFeatures.
  enum Features : uint8_t {
    kNone = 0,
    kNarrowStorage = 1,
    kInt64 = 2,
    kUsual = 3,
    kDoubles = 4,
    kOldForm = 8
  };

  explicit VulkanApp(int features = kUsual);
  VulkanApp(const VulkanApp&) = delete;
  VulkanApp& operator=(const VulkanApp&) = delete;
  ~VulkanApp();

  static bool is_validated();

  od_vulkan_device described();
  DLDevice adopt();

  struct Buffer {
    od_vulkan_buffer handle;
    uint8_t* mapped;
  };
  // It allows no transfers.
  Buffer make_buffer(uint64_t bytes);
  VkSemaphore make_semaphore(VkSemaphoreType type);
  // Queues work of the app's own, which signals the semaphore only after `resume`. Signalling it
  // from the host would race with the validation layer's own thread. Once an app.
  void hold(VkSemaphore semaphore, uint64_t value);
  void resume();
  uint64_t value_of(VkSemaphore semaphore);
  void await(VkSemaphore semaphore, uint64_t value);

  Faults faults;
  VkPhysicalDeviceTimelineSemaphoreFeatures timelines{};

 private:
  void start_instance();

  VkPhysicalDeviceFeatures2 base_{};
  VkPhysicalDeviceBufferDeviceAddressFeatures addresses_{};
  VkPhysicalDevice8BitStorageFeatures bytes_{};
  VkPhysicalDevice16BitStorageFeatures halves_{};
  VkDeviceCreateInfo info_{};
  VkInstance instance_{};
  VkDebugUtilsMessengerEXT messenger_{};
  VkPhysicalDevice physical_{};
  VkDevice device_{};
  VkQueue queue_{};
  std::mutex queue_mutex_;
  VkCommandPool pool_{};
  VkEvent resumed_{};
  DLDevice adopted_{};
  std::vector<std::pair<VkBuffer, VkDeviceMemory>> buffers_;
  std::vector<VkSemaphore> semaphores_;
};

}  // namespace test
