// opdock._native: the library's settings and its plugins, and the rest by bind_*.
#include "descriptions.hpp"
#include "devices.hpp"
#include "errors.hpp"
#include "graphs.hpp"
#include "loaders.hpp"
#include "operators.hpp"
#include "tensor.hpp"

namespace od::py {
namespace {

// Returns the handle's address and the plugin's description.
nb::tuple load(const nb::bytes& path) {
  od_plugin* plugin = nullptr;
  run_released(od_plugin_load, path.c_str(), &plugin);
  return nb::make_tuple(reinterpret_cast<uintptr_t>(plugin), describe(*od_plugin_describe(plugin)));
}

void unload(uintptr_t address) {
  without_gil([&] { od_plugin_unload(reinterpret_cast<od_plugin*>(address)); });
  check_status(OD_OK);
}

nb::list list_plugins() {
  struct Info {
    explicit Info(const od_plugin_info* info)
        : name(info->name), version(info->version), doc(info->doc), path(info->path) {}
    std::string name, version, doc, path;
  };
  nb::list all;
  for (const Info& info : without_gil([] { return detail::collect<Info>(od_each_plugin); })) {
    all.append(
        describe(od_plugin_info{sizeof(od_plugin_info), info.name.c_str(), info.version.c_str(),
                                info.doc.c_str(), info.path.c_str(), 0, 0}));
  }
  check_status(OD_OK);
  return all;
}

nb::list list_installed() {
  std::vector<std::pair<std::string, std::string>> found;
  const auto note = [](void* all, const char* name, const char* path) {
    static_cast<decltype(found)*>(all)->emplace_back(name, path);
  };
  run_released(od_each_installed_plugin, +note, static_cast<void*>(&found));
  nb::list all;
  for (const auto& [name, path] : found)
    all.append(nb::make_tuple(string_of(name), path_of(path.c_str())));
  return all;
}

void translate(const std::exception_ptr& thrown, void* /*data*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error&) {
    set_current_error();
  }
}

void bind(nb::module_& module) {
  // A registered function, and what it refers to, is meant to last to the end.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  // A host that is not Python keeps its own log.
  if (PySys_GetObject("opdock_embedded") == nullptr) capture_log();

  module.attr("version") = od_version();
  module.def("directory", [](int32_t which) { return path_of(od_directory(which)); });
  module.def("num_threads", od_num_threads);
  module.def("set_num_threads", [](int32_t count) { check_status(od_set_num_threads(count)); });
  module.def("fallback", od_fallback);
  module.def("set_fallback", [](int32_t policy) { check_status(od_set_fallback(policy)); });
  module.def("load", load);
  module.def("unload", unload);
  module.def("plugins", list_plugins);
  module.def("installed_plugins", list_installed);
  module.def("add_package_folder",
             [](const nb::bytes& folder) { check_status(od_add_package_folder(folder.c_str())); });
  bind_devices(module);
  bind_tensor(module);
  bind_operators(module);
  bind_callable(module);
  bind_callbacks(module);
  bind_graphs(module);
  bind_sources(module);
  bind_loaders(module);
}

}  // namespace
}  // namespace od::py

NB_MODULE(_native, module) { od::py::bind(module); }
