// Has the first Vulkan device compile the pipelines that recorder.c wrote, and prints its name.
// Usage: compile-pipelines FILE ...
#include <vulkan/vulkan.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <span>
#include <vector>

namespace {

void need(VkResult result, const std::string& what) {
  if (result < VK_SUCCESS) throw std::runtime_error(what + " gave " + std::to_string(result));
}

// With every feature that it has.
VkDevice open_device() {
  const VkApplicationInfo app{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                              .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo start{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                   .pApplicationInfo = &app};
  VkInstance instance = VK_NULL_HANDLE;
  need(vkCreateInstance(&start, nullptr, &instance), "starting Vulkan");
  uint32_t count = 1;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  need(vkEnumeratePhysicalDevices(instance, &count, &physical), "listing the devices");
  if (count == 0) throw std::runtime_error("there is no device");
  VkPhysicalDeviceProperties properties{};
  vkGetPhysicalDeviceProperties(physical, &properties);
  std::cout << properties.deviceName << "\n";

  VkPhysicalDeviceVulkan12Features newest{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan11Features newer{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                         &newest};
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &newer};
  vkGetPhysicalDeviceFeatures2(physical, &features);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue};
  VkDevice device = VK_NULL_HANDLE;
  need(vkCreateDevice(physical, &info, nullptr, &device), "opening the device");
  return device;
}

void compile(VkDevice device, VkPipelineLayout layout, const char* path) {
  const auto bytes = static_cast<std::streamsize>(std::filesystem::file_size(path));
  std::vector<uint32_t> words(bytes / 4);
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(words.data()), bytes);
  const auto values = std::span(words).subspan(1, words.at(0));
  const auto code = std::span(words).subspan(1 + values.size());

  const VkShaderModuleCreateInfo source{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = code.size_bytes(),
                                        .pCode = code.data()};
  VkShaderModule module = VK_NULL_HANDLE;
  need(vkCreateShaderModule(device, &source, nullptr, &module), path);
  std::vector<VkSpecializationMapEntry> entries(values.size());
  for (uint32_t id = 0; id < entries.size(); ++id) entries[id] = {id, 4 * id, 4};
  const VkSpecializationInfo constants{words[0], entries.data(), values.size_bytes(),
                                       values.data()};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module,
                .pName = "main",
                .pSpecializationInfo = &constants},
      .layout = layout};
  VkPipeline pipeline = VK_NULL_HANDLE;
  need(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline), path);
  vkDestroyPipeline(device, pipeline, nullptr);
  vkDestroyShaderModule(device, module, nullptr);
}

}  // namespace

int main(int count, char** words) try {
  VkDevice device = open_device();
  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, 128};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &range};
  VkPipelineLayout layout = VK_NULL_HANDLE;
  need(vkCreatePipelineLayout(device, &info, nullptr, &layout), "making a layout");
  for (const char* path : std::span(words + 1, words + count)) compile(device, layout, path);
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
