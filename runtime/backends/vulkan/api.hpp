// Vulkan's functions, which are found at run time, and its errors.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

#include <opdock/cpp/error.hpp>

namespace od::rt::vk {

// clang-format off
#define OD_INSTANCE_FUNCTIONS(X) \
  X(CreateDevice) X(EnumerateDeviceExtensionProperties) X(EnumerateDeviceLayerProperties) \
  X(EnumeratePhysicalDevices) X(GetDeviceProcAddr) X(GetPhysicalDeviceFeatures2) \
  X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties) \
  X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceQueueFamilyProperties)

#define OD_DEVICE_FUNCTIONS(X) \
  X(AllocateCommandBuffers) X(AllocateMemory) X(BeginCommandBuffer) X(BindBufferMemory) \
  X(CmdBindPipeline) X(CmdCopyBuffer) X(CmdDispatch) X(CmdPipelineBarrier) X(CmdPushConstants) \
  X(CmdResetQueryPool) X(CmdWriteTimestamp) X(CreateBuffer) X(CreateCommandPool) \
  X(CreateComputePipelines) X(CreatePipelineLayout) X(CreateQueryPool) X(CreateSemaphore) \
  X(CreateShaderModule) X(DestroyBuffer) X(DestroyCommandPool) X(DestroyPipeline) \
  X(DestroyPipelineLayout) X(DestroyQueryPool) X(DestroySemaphore) X(DestroyShaderModule) \
  X(EndCommandBuffer) X(FreeMemory) X(GetBufferDeviceAddress) X(GetBufferMemoryRequirements) \
  X(GetDeviceQueue) X(GetQueryPoolResults) X(GetSemaphoreCounterValue) X(MapMemory) \
  X(QueueSubmit) X(WaitSemaphores)
// clang-format on

#define OD_DECLARE(name) PFN_vk##name name = nullptr;

// Both throw where a function is missing.
struct InstanceApi {
  InstanceApi(PFN_vkGetInstanceProcAddr find, VkInstance instance);
  OD_INSTANCE_FUNCTIONS(OD_DECLARE)
};

struct DeviceApi {
  DeviceApi(const InstanceApi& instance, VkDevice device);
  OD_DEVICE_FUNCTIONS(OD_DECLARE)
};

#undef OD_DECLARE

inline constexpr const char* kValidationLayer = "VK_LAYER_KHRONOS_validation";

// That of libvulkan.so.1. Throws if there is none.
PFN_vkGetInstanceProcAddr open_loader();

// Whether a variable of the environment is set, and not to 0.
bool is_turned_on(const char* variable);

constexpr bool is_out_of_memory(VkResult result) {
  return result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY ||
         result == VK_ERROR_TOO_MANY_OBJECTS;
}

// Throws if Vulkan failed `doing` something.
void check(VkResult result, const char* doing);

// Throws the first message that the validation layer gave, if any.
void check_validation();
void note_validation(const char* message) noexcept;

}  // namespace od::rt::vk
