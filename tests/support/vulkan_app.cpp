#include "support/vulkan_app.hpp"

#include <doctest/doctest.h>

#include <cstdlib>
#include <map>
#include <ostream>
#include <string_view>
#include <thread>

namespace test {
namespace {

Faults* current = nullptr;
thread_local bool holds_queue = false;

void check(VkResult result) { REQUIRE(result >= VK_SUCCESS); }

VkBool32 on_message(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                    VkDebugUtilsMessageTypeFlagsEXT /*kinds*/,
                    const VkDebugUtilsMessengerCallbackDataEXT* message, void* /*data*/) {
  FAIL_CHECK(std::string(message->pMessage));
  return VK_FALSE;
}

// Stands for a function: counts its calls, and gives the fault if one is set.
template <auto kReal, auto kCount, auto kFault = nullptr>
struct Watched;
template <class... Args, VkResult (*kReal)(Args...), auto kCount, auto kFault>
struct Watched<kReal, kCount, kFault> {
  static VkResult call(Args... args) {
    ++(current->*kCount);
    if constexpr (!std::is_null_pointer_v<decltype(kFault)>) {
      if (current->*kFault != VK_SUCCESS) return current->*kFault;
    }
    return kReal(args...);
  }
};

template <class Call>
VkResult noting_overlap(const Call& call) {
  static std::atomic<int> inside{0};
  if (++inside > 1) ++current->overlaps;
  if (current->lingers) std::this_thread::sleep_for(std::chrono::microseconds(100));
  const VkResult result = call();
  --inside;
  return result;
}

VkResult submit_locked(VkQueue queue, uint32_t count, const VkSubmitInfo* infos, VkFence fence) {
  CHECK(holds_queue);
  return noting_overlap([&] { return vkQueueSubmit(queue, count, infos, fence); });
}

VkResult wait_for(VkDevice device, const VkSemaphoreWaitInfo* info, uint64_t timeout) {
  ++(timeout == 0 ? current->polls : current->sleeps);
  if (current->wait != VK_SUCCESS) return current->wait;
  return noting_overlap([&] { return vkWaitSemaphores(device, info, timeout); });
}

VkResult read_counter(VkDevice device, VkSemaphore semaphore, uint64_t* value) {
  if (current->wait != VK_SUCCESS) return current->wait;
  return noting_overlap([&] { return vkGetSemaphoreCounterValue(device, semaphore, value); });
}

template <class Function>
PFN_vkVoidFunction erased(Function* function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

PFN_vkVoidFunction find_for_device(VkDevice device, const char* name) {
  const std::map<std::string_view, PFN_vkVoidFunction> watched{
      {"vkQueueSubmit",
       erased(Watched<submit_locked, &Faults::submissions, &Faults::submit>::call)},
      {"vkAllocateMemory",
       erased(Watched<vkAllocateMemory, &Faults::allocations, &Faults::allocate>::call)},
      {"vkWaitSemaphores", erased(wait_for)},
      {"vkGetSemaphoreCounterValue", erased(read_counter)},
      {"vkAllocateCommandBuffers",
       erased(Watched<vkAllocateCommandBuffers, &Faults::command_buffers>::call)},
      {"vkCreateComputePipelines",
       erased(Watched<vkCreateComputePipelines, &Faults::pipelines>::call)}};
  return watched.contains(name) ? watched.at(name) : vkGetDeviceProcAddr(device, name);
}

PFN_vkVoidFunction find_for_instance(VkInstance instance, const char* name) {
  if (std::string_view(name) == "vkGetDeviceProcAddr") return erased(find_for_device);
  return vkGetInstanceProcAddr(instance, name);
}

}  // namespace

bool VulkanApp::is_validated() {
  const char* const asked = std::getenv("OPDOCK_VULKAN_VALIDATE");
  return asked != nullptr && std::string_view(asked) == "1";
}

void VulkanApp::start_instance() {
  const char* const layer = "VK_LAYER_KHRONOS_validation";
  const uint32_t layers = is_validated() ? 1 : 0;
  const std::array extensions{VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                              VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
  const auto synchronization = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  const VkValidationFeaturesEXT validation{VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT, nullptr, 1,
                                           &synchronization};
  const VkApplicationInfo about{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  layers > 0 ? &validation : nullptr,
                                  0,
                                  &about,
                                  layers,
                                  &layer,
                                  1 + layers,
                                  extensions.data()};
  check(vkCreateInstance(&info, nullptr, &instance_));
  const VkDebugUtilsMessengerCreateInfoEXT listener{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                     VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = on_message};
  check(reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(vkGetInstanceProcAddr(
      instance_, "vkCreateDebugUtilsMessengerEXT"))(instance_, &listener, nullptr, &messenger_));
  uint32_t count = 1;
  check(vkEnumeratePhysicalDevices(instance_, &count, &physical_));
}

VulkanApp::VulkanApp(int features) {
  current = &faults;
  start_instance();
  const auto flag = [features](int feature) { return (features & feature) != 0 ? 1U : 0U; };
  halves_ = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES, nullptr,
             flag(kNarrowStorage)};
  bytes_ = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES, &halves_,
            flag(kNarrowStorage)};
  addresses_ = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES, &bytes_, VK_TRUE};
  timelines = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES, &addresses_, VK_TRUE};
  base_ = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
           &timelines,
           {.shaderFloat64 = flag(kDoubles), .shaderInt64 = flag(kInt64)}};
  static constexpr float kPriority = 1;
  static constexpr VkDeviceQueueCreateInfo kQueue{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &kPriority};
  info_ = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &base_, 0, 1, &kQueue};
  if (flag(kOldForm) != 0) {
    info_.pNext = &timelines;
    info_.pEnabledFeatures = &base_.features;
  }
  check(vkCreateDevice(physical_, &info_, nullptr, &device_));
  vkGetDeviceQueue(device_, 0, 0, &queue_);
}

// The layer names any object that opdock has left.
VulkanApp::~VulkanApp() {
  const od_device_info* info = nullptr;
  if (adopted_.device_type == kDLVulkan && od_device_describe(&adopted_, &info) == OD_OK) {
    CHECK_MESSAGE(od_vulkan_release(&adopted_) == OD_OK, std::string(od_error_message()));
  }
  (void)vkDeviceWaitIdle(device_);
  for (const auto& [buffer, memory] : buffers_) {
    vkDestroyBuffer(device_, buffer, nullptr);
    vkFreeMemory(device_, memory, nullptr);
  }
  for (VkSemaphore semaphore : semaphores_) vkDestroySemaphore(device_, semaphore, nullptr);
  vkDestroyCommandPool(device_, pool_, nullptr);
  vkDestroyEvent(device_, resumed_, nullptr);
  vkDestroyDevice(device_, nullptr);
  reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(vkGetInstanceProcAddr(
      instance_, "vkDestroyDebugUtilsMessengerEXT"))(instance_, messenger_, nullptr);
  vkDestroyInstance(instance_, nullptr);
}

od_vulkan_device VulkanApp::described() {
  const auto lock = [](void* mutex) {
    static_cast<std::mutex*>(mutex)->lock();
    holds_queue = true;
  };
  const auto unlock = [](void* mutex) {
    holds_queue = false;
    static_cast<std::mutex*>(mutex)->unlock();
  };
  return {sizeof(od_vulkan_device),  instance_, physical_, device_,      &info_, queue_, 0, 0,
          erased(find_for_instance), lock,      unlock,    &queue_mutex_};
}

DLDevice VulkanApp::adopt() {
  const od_vulkan_device given = described();
  od::check(od_vulkan_adopt(&given, &adopted_));
  return adopted_;
}

VulkanApp::Buffer VulkanApp::make_buffer(uint64_t bytes) {
  auto& [buffer, memory] = buffers_.emplace_back();
  const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, bytes,
                                VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  check(vkCreateBuffer(device_, &info, nullptr, &buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device_, buffer, &needs);
  VkPhysicalDeviceMemoryProperties offered;
  vkGetPhysicalDeviceMemoryProperties(physical_, &offered);
  const auto* type = std::ranges::find_if(offered.memoryTypes, [](const VkMemoryType& one) {
    return (one.propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) != 0;
  });
  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo wanted{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size,
                                    static_cast<uint32_t>(type - offered.memoryTypes)};
  check(vkAllocateMemory(device_, &wanted, nullptr, &memory));
  check(vkBindBufferMemory(device_, buffer, memory, 0));
  void* mapped = nullptr;
  check(vkMapMemory(device_, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
  const VkBufferDeviceAddressInfo which{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                        buffer};
  return {{sizeof(od_vulkan_buffer), reinterpret_cast<uint64_t>(buffer),
           vkGetBufferDeviceAddress(device_, &which), bytes},
          static_cast<uint8_t*>(mapped)};
}

VkSemaphore VulkanApp::make_semaphore(VkSemaphoreType type) {
  const VkSemaphoreTypeCreateInfo kind{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr, type};
  const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &kind};
  check(vkCreateSemaphore(device_, &info, nullptr, &semaphores_.emplace_back()));
  return semaphores_.back();
}

void VulkanApp::hold(VkSemaphore semaphore, uint64_t value) {
  const VkEventCreateInfo event{VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
  check(vkCreateEvent(device_, &event, nullptr, &resumed_));
  const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  check(vkCreateCommandPool(device_, &pool, nullptr, &pool_));
  const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                        pool_, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  check(vkAllocateCommandBuffers(device_, &one, &commands));
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(commands, &begin));
  const VkMemoryBarrier written{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_HOST_WRITE_BIT,
                                VK_ACCESS_SHADER_READ_BIT};
  vkCmdWaitEvents(commands, 1, &resumed_, VK_PIPELINE_STAGE_HOST_BIT,
                  VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 1, &written, 0, nullptr, 0, nullptr);
  check(vkEndCommandBuffer(commands));
  const VkTimelineSemaphoreSubmitInfo values{
      VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, 0, nullptr, 1, &value};
  const VkSubmitInfo info{
      VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, 0, nullptr, nullptr, 1, &commands, 1, &semaphore};
  const std::scoped_lock lock(queue_mutex_);
  check(vkQueueSubmit(queue_, 1, &info, VK_NULL_HANDLE));
}

void VulkanApp::resume() { check(vkSetEvent(device_, resumed_)); }

uint64_t VulkanApp::value_of(VkSemaphore semaphore) {
  uint64_t value = 0;
  check(vkGetSemaphoreCounterValue(device_, semaphore, &value));
  return value;
}

void VulkanApp::await(VkSemaphore semaphore, uint64_t value) {
  constexpr uint64_t kMinute = 60'000'000'000;
  const VkSemaphoreWaitInfo info{
      VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &semaphore, &value};
  REQUIRE(vkWaitSemaphores(device_, &info, kMinute) == VK_SUCCESS);
}

}  // namespace test
