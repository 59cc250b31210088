#include "backends/vulkan/api.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <memory>

#include "platform.hpp"

namespace od::rt::vk {
namespace {

constinit std::atomic<const std::string*> first_message{nullptr};

template <class Function>
void keep(Function& function, PFN_vkVoidFunction found, const char* name) {
  if (found == nullptr)
    fail(OD_ERROR_DEVICE, name,
         " is missing; opdock needs Vulkan 1.2, in the instance's apiVersion too");
  function = reinterpret_cast<Function>(found);
}

std::string words_for(VkResult result) {
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: return "out of host memory";
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return "out of device memory";
    case VK_ERROR_TOO_MANY_OBJECTS: return "too many objects";
    case VK_ERROR_DEVICE_LOST: return "the device is lost";
    case VK_ERROR_INITIALIZATION_FAILED: return "a driver did not start";
    case VK_ERROR_INCOMPATIBLE_DRIVER: return "no driver is installed";
    case VK_ERROR_LAYER_NOT_PRESENT: return text(kValidationLayer, " is not installed");
    default: return text("VkResult ", static_cast<int>(result));
  }
}

}  // namespace

InstanceApi::InstanceApi(PFN_vkGetInstanceProcAddr find, VkInstance instance) {
#define OD_FIND(name) keep(name, find(instance, "vk" #name), "vk" #name);
  OD_INSTANCE_FUNCTIONS(OD_FIND)
#undef OD_FIND
}

DeviceApi::DeviceApi(const InstanceApi& instance, VkDevice device) {
#define OD_FIND(name) keep(name, instance.GetDeviceProcAddr(device, "vk" #name), "vk" #name);
  OD_DEVICE_FUNCTIONS(OD_FIND)
#undef OD_FIND
}

PFN_vkGetInstanceProcAddr open_loader() {
  const char* name = platform::vulkan_loader_name();
  void* library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
  void* find = library != nullptr ? dlsym(library, "vkGetInstanceProcAddr") : nullptr;
  if (find == nullptr) fail(OD_ERROR_DEVICE, "no Vulkan loader is installed (", name, ")");
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(find);
}

bool is_turned_on(const char* variable) {
  const char* value = platform::setting(variable);
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

void check(VkResult result, const char* doing) {
  if (result >= VK_SUCCESS) return;
  fail(is_out_of_memory(result) ? OD_ERROR_MEMORY : OD_ERROR_DEVICE, "Vulkan failed ", doing, ": ",
       words_for(result));
}

void check_validation() {
  if (const std::string* message = first_message.load(std::memory_order_acquire)) {
    fail(OD_ERROR_DEVICE, "Vulkan's validation layer says: ", *message);
  }
}

void note_validation(const char* message) noexcept {
  try {
    auto copy = std::make_unique<std::string>(message);
    const std::string* none = nullptr;
    // NOLINTNEXTLINE(bugprone-unused-return-value): it lasts as long as the process
    if (first_message.compare_exchange_strong(none, copy.get())) (void)copy.release();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): a later message may be kept
  }
}

}  // namespace od::rt::vk
