// The optional features of a device that compute shaders use, and which of them a shader does.
#pragma once

#include <bitset>

#include "backends/vulkan/api.hpp"
#include "backends/vulkan/vulkan_backend.hpp"

namespace od::rt::vk {

// A chain of feature structs, to ask a device what it has and then to make it.
class FeatureChain {
 public:
  // What the device has, but for those that OPDOCK_VULKAN_DISABLE names.
  FeatureChain(const InstanceApi& api, VkPhysicalDevice physical);
  FeatureChain(const FeatureChain&) = delete;
  FeatureChain& operator=(const FeatureChain&) = delete;

  // Without a queue. It points into this object.
  [[nodiscard]] VkDeviceCreateInfo create_info() const;

 private:
  VkPhysicalDeviceFeatures2 base_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceShaderIntegerDotProductFeatures dot_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES};
};

class Features {
 public:
  // Those of a device that is made so.
  Features(const InstanceApi& api, VkPhysicalDevice physical, const VkDeviceCreateInfo& info);

  // The name of a feature without which the backend cannot work, or nullptr.
  [[nodiscard]] const char* missing_essential() const;
  // Static text that says what the device lacks for the shader, or nullptr. Throws unless it is
  // SPIR-V.
  [[nodiscard]] const char* refusal(Words code) const;

 private:
  [[nodiscard]] const char* refuse_capability(uint32_t capability) const;
  [[nodiscard]] bool fits_workgroup(Words size) const;

  std::bitset<32> enabled_;
  VkSubgroupFeatureFlags subgroups_ = 0;
  VkPhysicalDeviceLimits limits_{};
};

}  // namespace od::rt::vk
