// Runs SPIR-V from a C++ kernel. extensions.h has the contracts.
#pragma once

#include <span>
#include <type_traits>

#include "call.hpp"

namespace od {
inline namespace v1 {
namespace vulkan {

using Code = std::span<const uint32_t>;

struct Launch {
  Code code;
  int64_t groups = 0;
  std::span<const uint32_t> specializations = {};
  std::span<const std::byte> table = {};
};

// Hidden, so that its variable does not keep the plugin's library mapped.
[[gnu::visibility("hidden")]] inline const od_vulkan_extension& extension(Call call) {
  static const void* const kTable = call.get()->host->extension(OD_VULKAN_EXTENSION, 1);
  return *static_cast<const od_vulkan_extension*>(kTable);
}

// Returns which feature the call's device lacks for the shader, or nullptr.
inline const char* refusal(Call call, Code code) {
  return extension(call).refusal(call.get(), code.data(), code.size_bytes());
}

// That as a `supports` test.
template <const auto& kCode>
const char* needs(Call call) {
  return refusal(call, kCode);
}

// `constants` is a plain struct with the members that follow the host's in the push constants.
template <class Constants>
void dispatch(Call call, const Launch& launch, const Constants& constants) {
  static_assert(std::is_trivially_copyable_v<Constants> &&
                sizeof(Constants) <= OD_VULKAN_CONSTANT_BYTES);
  const od_vulkan_dispatch given{sizeof(od_vulkan_dispatch),
                                 launch.code.data(),
                                 launch.code.size_bytes(),
                                 static_cast<uint64_t>(launch.groups),
                                 &constants,
                                 sizeof(Constants),
                                 launch.table.data(),
                                 launch.table.size(),
                                 launch.specializations.data(),
                                 launch.specializations.size()};
  const od_status status = extension(call).dispatch(call.get(), &given);
  if (status != OD_OK) throw Reported{status};
}

}  // namespace vulkan
}  // namespace v1
}  // namespace od
