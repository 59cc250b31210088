// c++ -std=c++20 app.cpp $(opdock config --cflags --libs) -lvulkan -o app
//
// A Vulkan app that makes an image on its own device, and has opdock filter it there.
#include <vulkan/vulkan.h>

#include <array>
#include <iostream>
#include <mutex>
#include <opdock/opdock.hpp>

namespace {

void check(VkResult result) {
  if (result < VK_SUCCESS) od::fail(OD_ERROR_DEVICE, "Vulkan failed: ", static_cast<int>(result));
}

// ---- What such an app has already ----

struct App {
  static constexpr VkDeviceSize kBytes = 256;

  App() {
    const VkApplicationInfo about{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                  .apiVersion = VK_API_VERSION_1_2};
    const VkInstanceCreateInfo instance_info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                             .pApplicationInfo = &about};
    check(vkCreateInstance(&instance_info, nullptr, &instance));
    uint32_t count = 1;
    check(vkEnumeratePhysicalDevices(instance, &count, &physical));
    if (count == 0) od::fail(OD_ERROR_DEVICE, "Vulkan has no device");
    check(vkCreateDevice(physical, &device_info, nullptr, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);

    const VkSemaphoreTypeCreateInfo timeline{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                             .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo semaphore_info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &timeline};
    check(vkCreateSemaphore(device, &semaphore_info, nullptr, &progress));
    const VkCommandPoolCreateInfo pool_info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    check(vkCreateCommandPool(device, &pool_info, nullptr, &pool));
    make_buffer();
  }

  // The host can read it only so that this example can print the result.
  void make_buffer() {
    const VkBufferCreateInfo buffer_info{
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = kBytes,
        .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    check(vkCreateBuffer(device, &buffer_info, nullptr, &buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    VkPhysicalDeviceMemoryProperties offered;
    vkGetPhysicalDeviceMemoryProperties(physical, &offered);
    uint32_t type = 0;
    while (((needs.memoryTypeBits >> type) & 1) == 0 ||
           (offered.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0) {
      ++type;
    }
    const VkMemoryAllocateFlagsInfo addressed{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                              .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo memory_info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &addressed,
                                           needs.size, type};
    check(vkAllocateMemory(device, &memory_info, nullptr, &memory));
    check(vkBindBufferMemory(device, buffer, memory, 0));
  }

  // Queues the commands that `record` makes, between two values of `progress`.
  template <class Record>
  void submit(uint64_t after, uint64_t then, const Record& record) {
    const VkCommandBufferAllocateInfo one{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                          .commandPool = pool,
                                          .commandBufferCount = 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    check(vkAllocateCommandBuffers(device, &one, &commands));
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check(vkBeginCommandBuffer(commands, &begin));
    record(commands);
    check(vkEndCommandBuffer(commands));
    const VkTimelineSemaphoreSubmitInfo values{
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, 1, &after, 1, &then};
    const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkSubmitInfo info{
        VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, 1, &progress, &stages, 1, &commands, 1, &progress};
    const std::scoped_lock lock(queue_mutex);
    check(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
  }

  ~App() {
    vkDestroyBuffer(device, buffer, nullptr);
    vkFreeMemory(device, memory, nullptr);
    vkDestroyCommandPool(device, pool, nullptr);
    vkDestroySemaphore(device, progress, nullptr);
    vkDestroyDevice(device, nullptr);
    vkDestroyInstance(instance, nullptr);
  }

  // opdock needs timelineSemaphore and bufferDeviceAddress, and its own operators the other three.
  const VkPhysicalDeviceFeatures features{.shaderInt64 = VK_TRUE};
  VkPhysicalDeviceVulkan11Features features11{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
      .storageBuffer16BitAccess = VK_TRUE};
  const VkPhysicalDeviceVulkan12Features features12{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .pNext = &features11,
      .storageBuffer8BitAccess = VK_TRUE,
      .timelineSemaphore = VK_TRUE,
      .bufferDeviceAddress = VK_TRUE};
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue_info{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueCount = 1,
                                           .pQueuePriorities = &priority};
  const VkDeviceCreateInfo device_info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                       .pNext = &features12,
                                       .queueCreateInfoCount = 1,
                                       .pQueueCreateInfos = &queue_info,
                                       .pEnabledFeatures = &features};
  VkInstance instance{};
  VkPhysicalDevice physical{};
  VkDevice device{};
  VkQueue queue{};
  std::mutex queue_mutex;
  VkSemaphore progress{};
  VkCommandPool pool{};
  VkBuffer buffer{};
  VkDeviceMemory memory{};
};

// ---- What it adds for opdock ----

DLDevice adopt(App& app) {
  const od_vulkan_device given{
      .size = sizeof(od_vulkan_device),
      .instance = app.instance,
      .physical_device = app.physical,
      .device = app.device,
      .create_info = &app.device_info,
      .queue = app.queue,
      .queue_family = 0,
      .lock_queue = [](void* mutex) { static_cast<std::mutex*>(mutex)->lock(); },
      .unlock_queue = [](void* mutex) { static_cast<std::mutex*>(mutex)->unlock(); },
      .lock_data = &app.queue_mutex};
  DLDevice device{};
  od::check(od_vulkan_adopt(&given, &device));
  return device;
}

// From the 3x4 bytes at the buffer's start to the int16 at byte 64, between values 1 and 2.
void filter(const App& app, DLDevice device) {
  const VkBufferDeviceAddressInfo which{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                        app.buffer};
  od_vulkan_buffer buffer{sizeof(od_vulkan_buffer), reinterpret_cast<uint64_t>(app.buffer),
                          vkGetBufferDeviceAddress(app.device, &which), App::kBytes};
  std::array<int64_t, 2> shape{3, 4};
  const auto tensor_at = [&](uint64_t offset, DLDataType dtype) {
    return od_tensor{.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
                     .dl_tensor = {&buffer, device, 2, dtype, shape.data(), nullptr, offset}};
  };
  const od_tensor x = tensor_at(0, od::dtype_of<uint8_t>());
  const od_tensor y = tensor_at(64, od::dtype_of<int16_t>());

  const od::Stream stream(device);
  const auto progress = reinterpret_cast<uint64_t>(app.progress);
  od::check(od_vulkan_wait(stream.get(), progress, 1));
  od::RunOptions options(stream.get());
  options.fallback = OD_FALLBACK_ERROR;  // rather than go through the host for want of a feature
  od::Prepared("image.sobel", "output=dx border=replicate").run_into({&x}, {&y}, options);
  od::check(od_vulkan_signal(stream.get(), progress, 2));
}

}  // namespace

int main() try {
  App app;
  const DLDevice device = adopt(app);
  app.submit(0, 1, [&](VkCommandBuffer commands) {
    vkCmdFillBuffer(commands, app.buffer, 0, 12, 0x1E140A00);  // rows of 0, 10, 20, 30
  });
  filter(app, device);
  app.submit(2, 3, [](VkCommandBuffer commands) {
    const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, 0,
                                  VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                         0, 1, &to_host, 0, nullptr, 0, nullptr);
  });
  od::check(od_vulkan_release(&device));

  check(vkDeviceWaitIdle(app.device));
  void* mapped = nullptr;
  check(vkMapMemory(app.device, app.memory, 64, VK_WHOLE_SIZE, 0, &mapped));
  const auto* y = static_cast<const int16_t*>(mapped);
  std::cout << y[0] << ' ' << y[1] << ' ' << y[2] << ' ' << y[3] << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
