// The backend's own instance, and the devices that it finds. They last as long as the process.
#pragma once

#include "backends/vulkan/link.hpp"

namespace od::rt::vk {

class Instance {
 public:
  // Throws why Vulkan is missing.
  Instance();

  struct Found {
    VkPhysicalDevice physical;
    uint32_t queue_family;
    DeviceModel model;
  };
  // Those that will do, the likely fastest first. Throws why there is none.
  [[nodiscard]] std::vector<Found> discover() const;

  [[nodiscard]] Link connect(const Found& found) const;

 private:
  [[nodiscard]] Found examine(VkPhysicalDevice physical) const;

  PFN_vkGetInstanceProcAddr find_;
  VkInstance instance_;
  InstanceApi api_;
};

}  // namespace od::rt::vk
