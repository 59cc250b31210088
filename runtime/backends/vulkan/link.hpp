// A logical device and its queues, whoever made them.
#pragma once

#include "backends/vulkan/features.hpp"

namespace od::rt::vk {

constexpr uint32_t kMostQueues = 5;

struct Link {
  // Throws unless the device and the queue will do.
  Link(const InstanceApi& instance, const od_vulkan_device& given);

  od_vulkan_device app;  // without its create_info
  VkDevice device;
  std::vector<VkQueue> queues;  // of one family; the first is that of `app`
  Features features;
  DeviceApi api;
  VkPhysicalDeviceLimits limits{};
  VkPhysicalDeviceMemoryProperties memory{};
  uint64_t largest_allocation = 0;
  uint32_t timestamp_bits = 0;
  bool is_validated = false;  // whether opdock, the app or the environment turned the layer on
};

// Throws unless it has Vulkan 1.2.
DeviceModel model_of(const InstanceApi& api, VkPhysicalDevice physical);

std::vector<VkQueueFamilyProperties> queue_families(const InstanceApi& api,
                                                    VkPhysicalDevice physical);

// Destroys an object of a device. Its handle starts null.
template <class Handle, auto kDestroy>
class Owned {
 public:
  explicit Owned(const Link& link) : link_(link) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { (link_.api.*kDestroy)(link_.device, handle, nullptr); }

  Handle handle = VK_NULL_HANDLE;

 private:
  const Link& link_;
};

}  // namespace od::rt::vk
