// Python functions as operators. The `opdock` package defines them, in the process's own Python or
// in one that is started to load a .py file.
#include <array>

#include "python/callback.hpp"
#include "python/interpreter.hpp"

namespace od::python {
namespace {

const od_registry_extension* registry = nullptr;
od_plugin* self = nullptr;

od_status add_op(od_plugin* owner, const od_op_desc* given, const Definition* definition,
                 od_op** op) {
  std::vector<od_kernel_desc> kernels;
  for (const od_kernel_desc* kernel : Items(given->kernels)) {
    kernels.push_back(*kernel);
    kernels.back().traits |= OD_KERNEL_MAKES_OUTPUTS;
    // The runtime shares samples among its threads only if it is the one to loop over them.
    if (definition->takes_batch || (given->flags & OD_OP_COSTLY) == 0)
      kernels.back().traits |= OD_KERNEL_BATCH;
    kernels.back().run = run_callback;
  }
  std::vector<const od_kernel_desc*> list(kernels.size() + 1);
  for (size_t at = 0; at < kernels.size(); ++at) list[at] = &kernels[at];

  od_op_desc desc = *given;
  desc.flags |= OD_OP_RETAINS | (definition->takes_seed ? OD_OP_RANDOM : 0);
  desc.kernels = list.data();
  desc.shapes = definition->shapes != nullptr ? apply_shape_rule : nullptr;
  desc.data = new Callback(desc, *definition);
  desc.destroy = [](void* data) { delete static_cast<Callback*>(data); };
  return registry->add_op(owner != nullptr ? owner : self, &desc, op);
}

od_status remove_op(od_plugin* owner, const char* name) {
  return registry->remove_op(owner != nullptr ? owner : self, name);
}

void run_file(const char* path, od_plugin* file) {
  need_interpreter();
  const WithGil gil;
  try {
    const Object loader = import_from_package("_files");
    const Object name = checked(OD_PY(PyUnicode_DecodeFSDefault, path));
    const Object owner = checked(OD_PY(PyLong_FromVoidPtr, file));
    checked(OD_PY(PyObject_CallMethod, loader.get(), "run_file", "OO", name.get(), owner.get()));
  } catch (const Raised&) {
    fail(OD_ERROR_PLUGIN, describe_exception(take_exception().get()));
  }
}

const char* load_file(void* /*data*/, const char* path, od_plugin* file) noexcept {
  static thread_local std::array<char, 4096> refusal;
  try {
    run_file(path, file);
    return nullptr;
  } catch (const std::exception& error) {
    refusal[std::string_view(error.what()).copy(refusal.data(), refusal.size() - 1)] = '\0';
    return refusal.data();
  }
}

const char* start(const od_host* host, od_plugin* plugin, void** /*state*/) {
  registry = static_cast<const od_registry_extension*>(host->extension(OD_REGISTRY_EXTENSION, 1));
  if (registry == nullptr) return "the runtime cannot register operators";
  self = plugin;
  const bool claimed = registry->claim_suffix(plugin, ".py", load_file, nullptr) == OD_OK;
  return claimed ? nullptr : registry->last_error()->message;
}

const void* find_extension(void* /*state*/, const char* name, uint32_t version) {
  static constexpr Extension kExtension{add_op, remove_op, current_call};
  const bool fits = std::string_view(name) == kExtensionName && version == kExtensionVersion;
  return fits ? &kExtension : nullptr;
}

constexpr od_plugin_desc kPlugin{.size = sizeof(od_plugin_desc),
                                 .abi_major = OD_ABI_MAJOR,
                                 .abi_minor = 1,
                                 .name = "python",
                                 .version = OPDOCK_VERSION,
                                 .doc = "Runs Python functions as operators, and loads .py files.",
                                 .ops = nullptr,
                                 .start = start,
                                 .stop = nullptr,
                                 .extension = find_extension};

}  // namespace
}  // namespace od::python

const od_plugin_desc* opdock_plugin_entry(const od_host* /*host*/) { return &od::python::kPlugin; }
