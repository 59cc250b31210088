#include "backends/vulkan/instance.hpp"

#include <algorithm>
#include <cstdlib>

namespace od::rt::vk {
namespace {

VkBool32 on_message(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                    VkDebugUtilsMessageTypeFlagsEXT /*kinds*/,
                    const VkDebugUtilsMessengerCallbackDataEXT* message, void* /*data*/) {
  note_validation(message->pMessage);
  return VK_FALSE;
}

void listen(PFN_vkGetInstanceProcAddr find, VkInstance instance) {
  const VkDebugUtilsMessengerCreateInfoEXT info{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                     VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = on_message};
  const auto create = reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(
      find(instance, "vkCreateDebugUtilsMessengerEXT"));
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  check(create(instance, &info, nullptr, &messenger), "to start validation");
}

VkInstance create_instance(PFN_vkGetInstanceProcAddr find) {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pEngineName = "opdock",
                                      .apiVersion = VK_API_VERSION_1_2};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application};

  const bool validates = is_turned_on("OPDOCK_VULKAN_VALIDATE");
  const std::array extensions{VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                              VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
  const auto synchronization = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  const VkValidationFeaturesEXT validation{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                           .enabledValidationFeatureCount = 1,
                                           .pEnabledValidationFeatures = &synchronization};
  if (validates) {
    info.pNext = &validation;
    info.enabledLayerCount = 1;
    info.ppEnabledLayerNames = &kValidationLayer;
    info.enabledExtensionCount = extensions.size();
    info.ppEnabledExtensionNames = extensions.data();
  }
  VkInstance instance = VK_NULL_HANDLE;
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(find(nullptr, "vkCreateInstance"));
  check(create(&info, nullptr, &instance), "to start");
  if (validates) listen(find, instance);
  return instance;
}

}  // namespace

Instance::Instance()
    : find_(open_loader()), instance_(create_instance(find_)), api_(find_, instance_) {}

Instance::Found Instance::examine(VkPhysicalDevice physical) const {
  DeviceModel model = model_of(api_, physical);
  const Features features(api_, physical, FeatureChain(api_, physical).create_info());
  if (const char* missing = features.missing_essential()) {
    fail(OD_ERROR_UNSUPPORTED, model.description, " lacks ", missing);
  }
  const std::vector<VkQueueFamilyProperties> families = queue_families(api_, physical);
  // The queues of a family that does not draw run side by side; NVIDIA's others take turns.
  const auto worth = [](const VkQueueFamilyProperties& one) {
    if ((one.queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) return 0;
    const bool draws = (one.queueFlags & VK_QUEUE_GRAPHICS_BIT) != 0;
    return !draws && one.queueCount > 1 && one.timestampValidBits > 0 ? 2 : 1;
  };
  const auto family = std::ranges::max_element(families, {}, worth);
  if (family == families.end() || worth(*family) == 0)
    fail(OD_ERROR_UNSUPPORTED, model.description, " cannot compute");
  return {physical, static_cast<uint32_t>(family - families.begin()), std::move(model)};
}

std::vector<Instance::Found> Instance::discover() const {
  uint32_t count = 0;
  check(api_.EnumeratePhysicalDevices(instance_, &count, nullptr), "to find a device");
  std::vector<VkPhysicalDevice> all(count);
  check(api_.EnumeratePhysicalDevices(instance_, &count, all.data()), "to find a device");
  all.resize(count);
  std::ranges::stable_sort(all, {}, [this](VkPhysicalDevice physical) {
    VkPhysicalDeviceProperties properties{};
    api_.GetPhysicalDeviceProperties(physical, &properties);
    if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return 0;
    return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 2 : 1;
  });

  std::vector<Found> found;
  std::string reasons;
  for (VkPhysicalDevice physical : all) {
    try {
      found.push_back(examine(physical));
    } catch (const Error& error) {
      reasons += text(reasons.empty() ? "" : "; ", error.what());
    }
  }
  if (found.empty()) fail(OD_ERROR_DEVICE, all.empty() ? "no driver found a device" : reasons);
  return found;
}

Link Instance::connect(const Found& found) const {
  const FeatureChain chain(api_, found.physical);
  const std::array<float, kMostQueues> priorities{};
  const uint32_t count =
      std::min(kMostQueues, queue_families(api_, found.physical)[found.queue_family].queueCount);
  const VkDeviceQueueCreateInfo queue_info{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = found.queue_family,
                                           .queueCount = count,
                                           .pQueuePriorities = priorities.data()};
  VkDeviceCreateInfo info = chain.create_info();
  info.queueCreateInfoCount = 1;
  info.pQueueCreateInfos = &queue_info;
  VkDevice device = VK_NULL_HANDLE;
  check(api_.CreateDevice(found.physical, &info, nullptr, &device), "to start the device");
  const DeviceApi device_api(api_, device);
  std::vector<VkQueue> queues(count);
  for (uint32_t at = 0; at < count; ++at)
    device_api.GetDeviceQueue(device, found.queue_family, at, &queues[at]);
  Link link(api_, {sizeof(od_vulkan_device), instance_, found.physical, device, &info, queues[0],
                   found.queue_family});
  link.queues = std::move(queues);
  return link;
}

}  // namespace od::rt::vk
