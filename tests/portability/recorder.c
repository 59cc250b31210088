/* Stands in for Vulkan's loader, whose path is in REAL_LOADER, and writes each compute pipeline
 * into the working directory: the number of its constants, those, and then its SPIR-V. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

static PFN_vkGetDeviceProcAddr find_in_device;
/* opdock makes a module, and then at once its pipeline. */
static VkShaderModuleCreateInfo last_module;

static VkResult make_module(VkDevice device, const VkShaderModuleCreateInfo* info,
                            const VkAllocationCallbacks* allocator, VkShaderModule* module) {
  last_module = *info;
  return ((PFN_vkCreateShaderModule)find_in_device(device, "vkCreateShaderModule"))(
      device, info, allocator, module);
}

static VkResult make_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                               const VkComputePipelineCreateInfo* info,
                               const VkAllocationCallbacks* allocator, VkPipeline* pipelines) {
  static int number;
  const VkSpecializationInfo* values = info->stage.pSpecializationInfo;
  const uint32_t constants = values != NULL ? values->mapEntryCount : 0;
  char name[32];
  (void)snprintf(name, sizeof name, "%d.pipeline", number++);
  FILE* file = fopen(name, "wb");
  if (file == NULL) return VK_ERROR_UNKNOWN;
  (void)fwrite(&constants, sizeof constants, 1, file);
  if (values != NULL) (void)fwrite(values->pData, sizeof constants, constants, file);
  (void)fwrite(last_module.pCode, 1, last_module.codeSize, file);
  if (fclose(file) != 0) return VK_ERROR_UNKNOWN;
  return ((PFN_vkCreateComputePipelines)find_in_device(device, "vkCreateComputePipelines"))(
      device, cache, count, info, allocator, pipelines);
}

static PFN_vkVoidFunction find_or_record(VkDevice device, const char* name) {
  if (strcmp(name, "vkCreateShaderModule") == 0) return (PFN_vkVoidFunction)make_module;
  if (strcmp(name, "vkCreateComputePipelines") == 0) return (PFN_vkVoidFunction)make_pipelines;
  return find_in_device(device, name);
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* pName) {
  void* loader = dlopen(getenv("REAL_LOADER"), RTLD_NOW | RTLD_DEEPBIND);
  const PFN_vkVoidFunction found =
      ((PFN_vkGetInstanceProcAddr)dlsym(loader, "vkGetInstanceProcAddr"))(instance, pName);
  if (strcmp(pName, "vkGetDeviceProcAddr") != 0) return found;
  find_in_device = (PFN_vkGetDeviceProcAddr)found;
  return (PFN_vkVoidFunction)find_or_record;
}
