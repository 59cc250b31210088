#include "backends/vulkan/link.hpp"

#include <algorithm>

namespace od::rt::vk {
namespace {

Features checked_features(const InstanceApi& instance, const od_vulkan_device& app) {
  const auto& info = *static_cast<const VkDeviceCreateInfo*>(app.create_info);
  if (info.sType != VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO) {
    fail(OD_ERROR_VALUE, "create_info is not a VkDeviceCreateInfo");
  }
  const Features features(instance, static_cast<VkPhysicalDevice>(app.physical_device), info);
  if (const char* missing = features.missing_essential()) {
    fail(OD_ERROR_UNSUPPORTED, "the device was made without ", missing, ", which opdock needs");
  }
  return features;
}

// A device's layers are those that its instance runs with.
bool has_validation_layer(const InstanceApi& instance, VkPhysicalDevice physical) {
  uint32_t count = 0;
  if (instance.EnumerateDeviceLayerProperties(physical, &count, nullptr) != VK_SUCCESS)
    return false;
  std::vector<VkLayerProperties> layers(count);
  (void)instance.EnumerateDeviceLayerProperties(physical, &count, layers.data());
  return std::ranges::any_of(layers, [](const VkLayerProperties& layer) {
    return std::string_view(layer.layerName) == kValidationLayer;
  });
}

}  // namespace

Link::Link(const InstanceApi& instance, const od_vulkan_device& given)
    : app(given),
      device(static_cast<VkDevice>(given.device)),
      queues{static_cast<VkQueue>(given.queue)},
      features(checked_features(instance, given)),
      api(instance, device) {
  app.create_info = nullptr;
  auto* const physical = static_cast<VkPhysicalDevice>(app.physical_device);
  const std::vector<VkQueueFamilyProperties> families = queue_families(instance, physical);
  if (app.queue_family >= families.size() ||
      (families[app.queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) {
    fail(OD_ERROR_VALUE, "queue family ", app.queue_family, " is not one that can compute");
  }
  timestamp_bits = families[app.queue_family].timestampValidBits;
  is_validated = has_validation_layer(instance, physical);

  VkPhysicalDeviceMaintenance3Properties sizes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &sizes};
  instance.GetPhysicalDeviceProperties2(physical, &all);
  limits = all.properties.limits;
  largest_allocation = sizes.maxMemoryAllocationSize;
  if (all.properties.apiVersion >= VK_API_VERSION_1_3) {
    VkPhysicalDeviceMaintenance4Properties buffers{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES};
    all.pNext = &buffers;
    instance.GetPhysicalDeviceProperties2(physical, &all);
    // A driver may leave it at zero for an instance of Vulkan 1.2.
    if (buffers.maxBufferSize > 0) {
      largest_allocation = std::min(largest_allocation, buffers.maxBufferSize);
    }
  }
  instance.GetPhysicalDeviceMemoryProperties(physical, &memory);
}

DeviceModel model_of(const InstanceApi& api, VkPhysicalDevice physical) {
  VkPhysicalDeviceProperties properties{};
  api.GetPhysicalDeviceProperties(physical, &properties);
  const char* name = properties.deviceName;
  if (properties.apiVersion < VK_API_VERSION_1_2) {
    fail(OD_ERROR_UNSUPPORTED, name, " has Vulkan 1.", VK_API_VERSION_MINOR(properties.apiVersion),
         ", and opdock needs 1.2");
  }
  DeviceModel model{name, 0, properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU};
  VkPhysicalDeviceMemoryProperties memory{};
  api.GetPhysicalDeviceMemoryProperties(physical, &memory);
  for (const VkMemoryHeap& heap : std::span(memory.memoryHeaps, memory.memoryHeapCount)) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) == 0) continue;
    model.memory_bytes = std::max(model.memory_bytes, heap.size);
  }
  return model;
}

std::vector<VkQueueFamilyProperties> queue_families(const InstanceApi& api,
                                                    VkPhysicalDevice physical) {
  uint32_t count = 0;
  api.GetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  api.GetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  return families;
}

}  // namespace od::rt::vk
