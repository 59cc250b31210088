// The C API: plugins and their operators.
#include <opdock/opdock.h>

#include "c_api/host_table.hpp"
#include "registry/loading.hpp"
#include "registry/packages.hpp"
#include "registry/registry.hpp"
#include "support/failure.hpp"

using namespace od::rt;

namespace {

Registry& ready_registry() {
  load_default_plugins(host_table(), OnFailure::kLog);
  return registry();
}

}  // namespace

od_status od_init() {
  return boundary([] { load_default_plugins(host_table(), OnFailure::kThrow); });
}

od_status od_plugin_load(const char* path, od_plugin** plugin) {
  return boundary([&] {
    ready_registry();
    Plugin& loaded = load_plugin(&need(path, "path"), host_table());
    if (plugin != nullptr) *plugin = &loaded;
  });
}

void od_plugin_unload(od_plugin* plugin) {
  if (plugin == nullptr) return;
  registry().withdraw(*static_cast<Plugin*>(plugin));
  collect(Sweep::kAll);
}

const od_plugin_info* od_plugin_describe(const od_plugin* plugin) {
  return plugin != nullptr ? &static_cast<const Plugin*>(plugin)->info() : nullptr;
}

const void* od_plugin_extension(od_plugin* plugin, const char* name, uint32_t version) {
  if (plugin == nullptr || name == nullptr) return nullptr;
  return static_cast<Plugin*>(plugin)->extension(name, version);
}

od_status od_each_plugin(void (*visit)(void*, const od_plugin_info*), void* data) {
  return boundary([&] {
    for (const Ref<Plugin>& plugin : ready_registry().plugins()) {
      need(visit, "visit")(data, &plugin->info());
    }
  });
}

od_status od_add_package_folder(const char* folder) {
  return boundary([&] { add_package_folder(&need(folder, "folder")); });
}

od_status od_each_installed_plugin(void (*visit)(void*, const char*, const char*), void* data) {
  return boundary([&] {
    for (const auto& [name, path] : installed_plugins())
      need(visit, "visit")(data, name.c_str(), path.c_str());
  });
}

od_status od_op_find(const char* name, od_op** op) {
  const od_status status = boundary(ready_registry);
  return status != OD_OK ? status : find_op(name, op);
}

void od_op_retain(od_op* op) {
  if (op != nullptr) static_cast<Op*>(op)->retain();
}

void od_op_release(od_op* op) {
  if (op != nullptr) static_cast<Op*>(op)->release();
}

od_status od_each_op(void (*visit)(void*, od_op*), void* data) {
  return boundary([&] {
    for (const Ref<Op>& op : ready_registry().ops()) need(visit, "visit")(data, op.get());
  });
}

int32_t od_op_input_index(const od_op* op, const char* name) {
  if (op == nullptr || name == nullptr) return -1;
  return static_cast<const Op*>(op)->inputs().index_of(name);
}

const od_op_desc* od_op_describe(const od_op* op) {
  return op != nullptr ? &static_cast<const Op*>(op)->desc() : nullptr;
}

const od_plugin_info* od_op_plugin(const od_op* op) {
  return op != nullptr ? &static_cast<const Op*>(op)->plugin().info() : nullptr;
}
