#include "dispatch/shaders.hpp"

#include <algorithm>

#include "backends/vulkan/vulkan_backend.hpp"
#include "dispatch/invocation.hpp"

namespace od::rt {
namespace {

VulkanBackend& backend_of(const od_call& call) {
  if (call.device.device_type != kDLVulkan) {
    fail(OD_ERROR_PLUGIN, "the kernel dispatched a shader on ", device_name(call.device));
  }
  return static_cast<VulkanBackend&>(find_device(call.device).backend());
}

void check_part(const void* data, size_t size, size_t most, const char* what) {
  if (size > most) {
    fail(OD_ERROR_PLUGIN, "the kernel dispatched ", size, " ", what, "; the limit is ", most);
  }
  if (size > 0 && data == nullptr) {
    fail(OD_ERROR_PLUGIN, "the kernel dispatched ", size, " ", what, " at NULL");
  }
}

const char* refusal(const od_call* call, const uint32_t* code, size_t code_bytes) noexcept {
  try {
    return backend_of(*call).refusal(call->device.device_id, {code, code_bytes / 4});
  } catch (...) {
    return nullptr;  // the dispatch fails too, and can say why
  }
}

od_status dispatch(const od_call* call, const od_vulkan_dispatch* given) noexcept {
  return serve(call, OD_NO_SAMPLE, [&](Invocation& invocation) {
    const od_vulkan_dispatch run = read_known(need(given, "dispatch"), "od_vulkan_dispatch");
    VulkanBackend& backend = backend_of(*call);
    check_part(run.code, run.code_bytes, UINT32_MAX, "bytes of code");
    check_part(&run, run.groups, UINT32_MAX, "workgroups");
    check_part(run.constants, run.constant_bytes, OD_VULKAN_CONSTANT_BYTES, "bytes of constants");
    check_part(run.table, run.table_bytes, INT64_MAX / 2, "bytes of table");
    check_part(run.specializations, run.num_specializations, OD_VULKAN_SPECIALIZATIONS,
               "specializations");
    if (run.groups == 0) return;

    const int device = call->device.device_id;
    const std::span values(run.specializations, run.num_specializations);
    GrowingList<Op::Shader>& shaders = invocation.prepared->op().shaders();
    const Op::Shader* shader = shaders.find([&](const Op::Shader& known) {
      return known.code == run.code && known.device == device &&
             std::ranges::equal(known.specializations, values);
    });
    if (shader == nullptr) {
      void* pipeline = backend.compile(device, {run.code, run.code_bytes / 4}, values);
      shader = &shaders.add(run.code, device, std::vector(values.begin(), values.end()), pipeline);
    }
    backend.dispatch(device, call->stream, shader->pipeline, run);
  });
}

constexpr od_vulkan_extension kVulkan{sizeof(od_vulkan_extension), refusal, dispatch};

}  // namespace

const od_vulkan_extension& vulkan_extension() { return kVulkan; }

}  // namespace od::rt
