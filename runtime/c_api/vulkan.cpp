// The C API: an app's own Vulkan device.
#include <opdock/vulkan.h>

#include "backends/vulkan/vulkan_backend.hpp"
#include "device/devices.hpp"
#include "support/failure.hpp"
#include "support/sized.hpp"

using namespace od::rt;

namespace {

VulkanBackend& vulkan() { return static_cast<VulkanBackend&>(find_backend(kDLVulkan)); }

Device& vulkan_device(DLDevice id) {
  if (id.device_type != kDLVulkan) {
    od::fail(OD_ERROR_VALUE, "the device is ", device_name(id), "; expected a Vulkan device");
  }
  return find_device(id);
}

od_status pass_semaphore(const od_stream* stream, uint64_t semaphore, uint64_t value,
                         void (VulkanBackend::*pass)(int, uint64_t, uint64_t)) {
  return boundary([&] {
    const Device& device = vulkan_device(read_stream(need(stream, "stream")).device);
    if (semaphore == 0) od::fail(OD_ERROR_VALUE, "the semaphore is VK_NULL_HANDLE");
    (vulkan().*pass)(device.ordinal(), semaphore, value);
  });
}

}  // namespace

od_status od_vulkan_adopt(const od_vulkan_device* app, DLDevice* device) {
  return boundary([&] {
    DLDevice& result = need(device, "device");
    const od_vulkan_device given = read_sized(need(app, "app"), "od_vulkan_device");
    need(static_cast<const char*>(given.instance), "instance");
    need(static_cast<const char*>(given.physical_device), "physical_device");
    need(static_cast<const char*>(given.device), "device");
    need(static_cast<const char*>(given.create_info), "create_info");
    need(static_cast<const char*>(given.queue), "queue");
    if ((given.lock_queue == nullptr) != (given.unlock_queue == nullptr)) {
      od::fail(OD_ERROR_VALUE, "only one of lock_queue and unlock_queue is set; expected both");
    }
    auto [ordinal, model] = vulkan().adopt(given);
    result = add_device({kDLVulkan, ordinal}, std::move(model)).id();
  });
}

od_status od_vulkan_release(const DLDevice* device) {
  return boundary([&] {
    Device& adopted = vulkan_device(need(device, "device"));
    if (!vulkan().is_adopted(adopted.ordinal())) {
      od::fail(OD_ERROR_VALUE, adopted.name(), " is opdock's own; expected an adopted device");
    }
    adopted.trim();
    const uint64_t used = adopted.pool(Memory::kDevice).stats().used_bytes +
                          adopted.pool(Memory::kPinned).stats().used_bytes;
    if (used > 0) {
      od::fail(OD_ERROR_VALUE, "tensors still hold ", used, " bytes of ", adopted.name(),
               "; release them first");
    }
    adopted.mark_released();
    vulkan().release(adopted.ordinal());
  });
}

od_status od_vulkan_wait(const od_stream* stream, uint64_t semaphore, uint64_t value) {
  return pass_semaphore(stream, semaphore, value, &VulkanBackend::wait);
}

od_status od_vulkan_signal(const od_stream* stream, uint64_t semaphore, uint64_t value) {
  return pass_semaphore(stream, semaphore, value, &VulkanBackend::signal);
}
