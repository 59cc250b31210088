#include "backends/vulkan/features.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "backends/vulkan/spirv.hpp"
#include "platform.hpp"

namespace od::rt::vk {
namespace {

// A VkBool32 in a struct of a chain.
struct Place {
  VkStructureType type;
  size_t offset;
};

struct Feature {
  const char* name;
  const char* refusal;
  uint32_t capability;          // of SPIR-V, or one of the two below
  std::array<Place, 2> places;  // the first is in a FeatureChain
};
constexpr uint32_t kEssential = ~0U;
constexpr uint32_t kNoCapability = ~1U;

// clang-format off
#define OD_IN(TYPE, Struct, name) \
  Place{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE##_FEATURES, \
        offsetof(VkPhysicalDevice##Struct##Features, name)}
#define OD_IN_BASE(name) \
  Place{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, \
        offsetof(VkPhysicalDeviceFeatures2, features) + offsetof(VkPhysicalDeviceFeatures, name)}
#define OD_FEATURE(name, capability, ...) \
  Feature{#name, "the device lacks " #name, capability, {__VA_ARGS__}}
#define OD_1_0(name, capability) OD_FEATURE(name, capability, OD_IN_BASE(name), OD_IN_BASE(name))
#define OD_1_2(name, capability, TYPE, Struct) \
  OD_FEATURE(name, capability, OD_IN(VULKAN_1_2, Vulkan12, name), OD_IN(TYPE, Struct, name))

constexpr std::array kFeatures{
    OD_1_2(timelineSemaphore, kEssential, TIMELINE_SEMAPHORE, TimelineSemaphore),
    OD_1_2(bufferDeviceAddress, kEssential, BUFFER_DEVICE_ADDRESS, BufferDeviceAddress),
    OD_1_0(shaderFloat64, 10),
    OD_1_0(shaderInt64, 11),
    OD_1_0(shaderInt16, 22),
    OD_1_2(shaderFloat16, 9, SHADER_FLOAT16_INT8, ShaderFloat16Int8),
    OD_1_2(shaderInt8, 39, SHADER_FLOAT16_INT8, ShaderFloat16Int8),
    OD_1_2(shaderBufferInt64Atomics, 12, SHADER_ATOMIC_INT64, ShaderAtomicInt64),
    OD_1_2(storageBuffer8BitAccess, 4448, 8BIT_STORAGE, 8BitStorage),
    OD_1_2(vulkanMemoryModel, 5345, VULKAN_MEMORY_MODEL, VulkanMemoryModel),
    OD_1_2(vulkanMemoryModelDeviceScope, 5346, VULKAN_MEMORY_MODEL, VulkanMemoryModel),
    OD_1_2(scalarBlockLayout, kNoCapability, SCALAR_BLOCK_LAYOUT, ScalarBlockLayout),
    OD_FEATURE(storageBuffer16BitAccess, 4433,
               OD_IN(VULKAN_1_1, Vulkan11, storageBuffer16BitAccess),
               OD_IN(16BIT_STORAGE, 16BitStorage, storageBuffer16BitAccess)),
    OD_FEATURE(shaderIntegerDotProduct, 6019,
               OD_IN(SHADER_INTEGER_DOT_PRODUCT, ShaderIntegerDotProduct, shaderIntegerDotProduct),
               OD_IN(VULKAN_1_3, Vulkan13, shaderIntegerDotProduct)),
};
// clang-format on

constexpr const char* kDotExtension = VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME;

// Null where the chain has no such struct. C++ lets no struct be read as another, as C's Vulkan
// does.
VkBool32* find_flag(const void* chain, Place place) {
  for (VkBaseInStructure head{}; chain != nullptr; chain = head.pNext) {
    std::memcpy(&head, chain, sizeof(head));
    if (head.sType != place.type) continue;
    return reinterpret_cast<VkBool32*>(reinterpret_cast<uintptr_t>(chain) + place.offset);
  }
  return nullptr;
}

bool is_disabled(const char* name) {
  const char* given = platform::setting("OPDOCK_VULKAN_DISABLE");
  std::string list = text(",", given != nullptr ? given : "", ",");
  std::ranges::replace(list, ' ', ',');
  return list.find(text(",", name, ",")) != std::string::npos;
}

bool has_extension(const InstanceApi& api, VkPhysicalDevice physical, const char* name) {
  uint32_t count = 0;
  check(api.EnumerateDeviceExtensionProperties(physical, nullptr, &count, nullptr),
        "to describe a device");
  std::vector<VkExtensionProperties> extensions(count);
  check(api.EnumerateDeviceExtensionProperties(physical, nullptr, &count, extensions.data()),
        "to describe a device");
  return std::ranges::any_of(extensions, [name](const VkExtensionProperties& extension) {
    return std::strcmp(extension.extensionName, name) == 0;
  });
}

}  // namespace

FeatureChain::FeatureChain(const InstanceApi& api, VkPhysicalDevice physical) {
  base_.pNext = &v11_;
  v11_.pNext = &v12_;
  if (has_extension(api, physical, kDotExtension)) v12_.pNext = &dot_;
  api.GetPhysicalDeviceFeatures2(physical, &base_);

  // The others stay off: some, such as robustBufferAccess, cost time.
  std::vector<VkBool32*> kept;
  for (const Feature& feature : kFeatures) {
    VkBool32* flag = find_flag(&base_, feature.places[0]);
    if (flag != nullptr && *flag != VK_FALSE && !is_disabled(feature.name)) kept.push_back(flag);
  }
  base_.features = {};
  v11_ = {v11_.sType, v11_.pNext};
  v12_ = {v12_.sType, v12_.pNext};
  dot_ = {dot_.sType};
  for (VkBool32* flag : kept) *flag = VK_TRUE;
}

VkDeviceCreateInfo FeatureChain::create_info() const {
  return {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
          .pNext = &base_,
          .enabledExtensionCount = v12_.pNext != nullptr ? 1U : 0U,
          .ppEnabledExtensionNames = &kDotExtension};
}

Features::Features(const InstanceApi& api, VkPhysicalDevice physical,
                   const VkDeviceCreateInfo& info) {
  VkPhysicalDeviceFeatures2 old_form{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  if (info.pEnabledFeatures != nullptr) old_form.features = *info.pEnabledFeatures;
  for (size_t at = 0; at < kFeatures.size(); ++at) {
    for (const void* chain : std::array<const void*, 2>{info.pNext, &old_form}) {
      for (const Place& place : kFeatures[at].places) {
        const VkBool32* flag = find_flag(chain, place);
        if (flag != nullptr && *flag != VK_FALSE) enabled_.set(at);
      }
    }
  }
  VkPhysicalDeviceSubgroupProperties subgroups{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups};
  api.GetPhysicalDeviceProperties2(physical, &all);
  subgroups_ = subgroups.supportedOperations;
  limits_ = all.properties.limits;
}

const char* Features::missing_essential() const {
  for (size_t at = 0; at < kFeatures.size(); ++at) {
    if (kFeatures[at].capability == kEssential && !enabled_[at]) return kFeatures[at].name;
  }
  return nullptr;
}

const char* Features::refuse_capability(uint32_t capability) const {
  constexpr uint32_t kMatrix = 0;
  constexpr uint32_t kShader = 1;
  constexpr uint32_t kAddresses = 5347;
  if (capability == kMatrix || capability == kShader || capability == kAddresses) return nullptr;
  // The kinds of subgroup operation are in the order of their flags.
  if (const uint32_t kind = capability - 61; kind < 8) {
    if (((subgroups_ >> kind) & 1) != 0) return nullptr;
    return "the device lacks a kind of subgroup operation that the shader uses";
  }
  // Those of a dot product's inputs come with the product itself.
  if (capability >= 6016 && capability <= 6018) capability = 6019;
  const auto* feature = std::ranges::find(kFeatures, capability, &Feature::capability);
  if (feature == kFeatures.end()) return "the shader has a capability that opdock does not enable";
  return enabled_[feature - kFeatures.begin()] ? nullptr : feature->refusal;
}

bool Features::fits_workgroup(Words size) const {
  uint64_t threads = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    if (size[axis] > limits_.maxComputeWorkGroupSize[axis]) return false;
    threads *= size[axis];
  }
  return threads <= limits_.maxComputeWorkGroupInvocations;
}

const char* Features::refusal(Words code) const {
  constexpr uint32_t kLocalSize = 17;
  Instructions instructions(code);
  if (code[1] > 0x10500) return "the shader is newer than the SPIR-V 1.5 of Vulkan 1.2";
  // All that matters here comes first in a module.
  while (true) {
    const Words words = instructions.next();
    switch (words.empty() ? 0 : words[0] & 0xFFFF) {
      case kCapability:
        if (const char* lack = refuse_capability(words.back())) return lack;
        break;
      case kExecutionMode:
        if (words.size() == 6 && words[2] == kLocalSize && !fits_workgroup(words.last(3))) {
          return "the shader's workgroup is larger than the device allows";
        }
        break;
      case kExtension:
      case kImport:
      case kMemoryModel:
      case kEntryPoint: break;
      default: return nullptr;
    }
  }
}

}  // namespace od::rt::vk
