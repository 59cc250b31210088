#include "c_api/host_table.hpp"

#include <opdock/extensions.h>
#include <opdock/opdock.h>

#include <string_view>

#include "dispatch/invocation.hpp"
#include "dispatch/shaders.hpp"
#include "dispatch/side_streams.hpp"
#include "registry/packages.hpp"
#include "registry/registry.hpp"

namespace od::rt {
namespace {

Plugin& plugin_of(od_plugin* handle) { return static_cast<Plugin&>(need(handle, "plugin")); }

od_status add_op(od_plugin* plugin, const od_op_desc* desc, od_op** op) {
  return boundary([&] {
    Ref<Plugin> pinned;
    try {
      pinned = registry().pin(plugin_of(plugin));
    } catch (...) {
      if (desc != nullptr) discard(desc);
      throw;
    }
    Ref<Op> made = Op::make(*pinned, need(desc, "desc"));
    registry().add_op(*pinned, made);
    if (op != nullptr) *op = made.detach();
  });
}

od_status remove_op(od_plugin* plugin, const char* name) {
  return boundary([&] { registry().remove_op(plugin_of(plugin), &need(name, "name")); });
}

od_status claim_suffix(od_plugin* plugin, const char* suffix, FileLoader load, void* data) {
  return boundary([&] {
    registry().claim_suffix(plugin_of(plugin), &need(suffix, "suffix"), &need(load, "load"), data);
  });
}

constexpr od_registry_extension kRegistry{sizeof(od_registry_extension), add_op, remove_op,
                                          claim_suffix, od_last_error};

constexpr od_calls_extension kCalls{sizeof(od_calls_extension),
                                    od_last_error,
                                    find_op,
                                    od_op_describe,
                                    od_op_release,
                                    od_prepare,
                                    od_prepare_values,
                                    od_prepared_release,
                                    od_run_batch,
                                    od_explanation_release,
                                    od_tensor_empty,
                                    od_tensor_copy,
                                    od_tensor_export,
                                    od_stream_synchronize};

const void* find_extension(const char* name, uint32_t version) {
  if (name == nullptr || version != 1) return nullptr;
  if (std::string_view(name) == OD_REGISTRY_EXTENSION) return &kRegistry;
  if (std::string_view(name) == OD_CALLS_EXTENSION) return &kCalls;
  if (std::string_view(name) == OD_VULKAN_EXTENSION) return &vulkan_extension();
  if (std::string_view(name) == OD_SIDE_STREAMS_EXTENSION) return &side_streams_extension();
  return nullptr;
}

}  // namespace

od_status find_op(const char* name, od_op** op) {
  return boundary([&] {
    od_op*& result = need(op, "op");
    result = find_or_load_op(&need(name, "name"), host_table()).detach();
  });
}

const od_host& host_table() {
  static const od_host table = make_host_table(find_extension);
  return table;
}

}  // namespace od::rt
