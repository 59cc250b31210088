#include "backends/vulkan/pipelines.hpp"

namespace od::rt::vk {

static_assert(sizeof(PushConstants) == 128, "every device has that many");

Pipelines::Pipelines(const Link& link) : link_(link), layout_(link) {
  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(PushConstants)};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .pushConstantRangeCount = 1,
                                        .pPushConstantRanges = &range};
  VkPipelineLayout layout = VK_NULL_HANDLE;
  check(link.api.CreatePipelineLayout(link.device, &info, nullptr, &layout), "to make a layout");
  layout_.handle = layout;
}

std::unique_ptr<Pipelines::Pipeline> Pipelines::compile(Words code, Words specializations) const {
  if (const char* refusal = link_.features.refusal(code)) fail(OD_ERROR_UNSUPPORTED, refusal);
  const VkShaderModuleCreateInfo source{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = code.size_bytes(),
                                        .pCode = code.data()};
  VkShaderModule read = VK_NULL_HANDLE;
  check(link_.api.CreateShaderModule(link_.device, &source, nullptr, &read), "to read a shader");
  Owned<VkShaderModule, &DeviceApi::DestroyShaderModule> module(link_);
  module.handle = read;
  check_validation();

  std::array<VkSpecializationMapEntry, OD_VULKAN_SPECIALIZATIONS> entries{};
  for (uint32_t id = 0; id < entries.size(); ++id) entries[id] = {id, 4 * id, 4};
  const VkSpecializationInfo values{static_cast<uint32_t>(specializations.size()), entries.data(),
                                    specializations.size_bytes(), specializations.data()};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module.handle,
                .pName = "main",
                .pSpecializationInfo = specializations.empty() ? nullptr : &values},
      .layout = layout_.handle};
  auto pipeline = std::make_unique<Pipeline>(link_);
  check(link_.api.CreateComputePipelines(link_.device, VK_NULL_HANDLE, 1, &info, nullptr,
                                         &pipeline->handle),
        "to compile a shader");
  check_validation();
  return pipeline;
}

VkPipeline Pipelines::get(Words code, Words specializations) {
  std::unique_lock lock(mutex_);
  std::unique_ptr<Pipeline>& kept =
      made_[{code.begin(), code.end()}][{specializations.begin(), specializations.end()}];
  if (!kept) {
    lock.unlock();
    std::unique_ptr<Pipeline> made = compile(code, specializations);
    lock.lock();
    if (!kept) kept = std::move(made);
  }
  return kept->handle;
}

}  // namespace od::rt::vk
