// A device's compiled shaders. They are found by their code, so a reloaded plugin adds none.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "backends/vulkan/link.hpp"

namespace od::rt::vk {

// As extensions.h describes them.
struct PushConstants {
  uint64_t table;
  uint32_t first_group, reserved;
  std::array<std::byte, OD_VULKAN_CONSTANT_BYTES> own;
};

// Any thread.
class Pipelines {
 public:
  explicit Pipelines(const Link& link);

  [[nodiscard]] VkPipelineLayout layout() const { return layout_.handle; }
  // Throws if the device cannot run it.
  VkPipeline get(Words code, Words specializations);

 private:
  using Pipeline = Owned<VkPipeline, &DeviceApi::DestroyPipeline>;
  using Key = std::vector<uint32_t>;

  [[nodiscard]] std::unique_ptr<Pipeline> compile(Words code, Words specializations) const;

  const Link& link_;
  Owned<VkPipelineLayout, &DeviceApi::DestroyPipelineLayout> layout_;
  std::mutex mutex_;
  std::map<Key, std::map<Key, std::unique_ptr<Pipeline>>> made_;  // by code, then specializations
};

}  // namespace od::rt::vk
