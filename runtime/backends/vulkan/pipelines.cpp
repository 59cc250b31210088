#include "backends/vulkan/pipelines.hpp"

#include "backends/vulkan/spirv.hpp"

namespace od::rt::vk {
namespace {

// A driver need not survive a shader that does not go with its pipeline.
void check_interface(Words code) {
  constexpr uint32_t kCompute = 5;
  constexpr uint32_t kMain = 0x6E69616D;  // its four letters
  constexpr uint32_t kBinding = 33;
  bool has_main = false;
  Instructions instructions(code);
  for (Words words = instructions.next(); !words.empty(); words = instructions.next()) {
    const uint32_t opcode = words[0] & 0xFFFF;
    if (opcode == kDecorate && words.size() > 2 && words[2] == kBinding) {
      fail(OD_ERROR_PLUGIN, "the kernel's shader has a descriptor; expected only push constants");
    }
    has_main = has_main || (opcode == kEntryPoint && words.size() > 4 && words[1] == kCompute &&
                            words[3] == kMain && words[4] == 0);
  }
  if (!has_main) fail(OD_ERROR_PLUGIN, "the kernel's shader has no compute entry point 'main'");
}

}  // namespace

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
  check_interface(code);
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
