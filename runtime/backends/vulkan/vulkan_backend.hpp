// What the Vulkan backend has beyond the others. This header needs none of Vulkan's.
#pragma once

#include <opdock/extensions.h>
#include <opdock/vulkan.h>

#include <span>
#include <utility>

#include "backends/backend.hpp"

namespace od::rt {

using Words = std::span<const uint32_t>;

class VulkanBackend : public Backend {
 public:
  // Returns the device's new ordinal, and what it is.
  virtual std::pair<int, DeviceModel> adopt(const od_vulkan_device& app) = 0;
  virtual bool is_adopted(int device) = 0;
  // All of its memory has been freed.
  virtual void release(int device) = 0;
  virtual void wait(int device, uint64_t semaphore, uint64_t value) = 0;
  virtual void signal(int device, uint64_t semaphore, uint64_t value) = 0;

  // As in od_vulkan_extension.
  virtual const char* refusal(int device, Words code) = 0;
  // Returns a pipeline that lasts as long as the device.
  virtual void* compile(int device, Words code, Words specializations) = 0;
  // `run` is within its limits, and has a workgroup.
  virtual void dispatch(int device, void* stream, void* pipeline,
                        const od_vulkan_dispatch& run) = 0;
};

}  // namespace od::rt
