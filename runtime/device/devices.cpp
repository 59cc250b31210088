#include "device/devices.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <memory>

#include "backends/cpu/cpu_backend.hpp"
#include "platform.hpp"
#include "support/growing_list.hpp"
#include "support/names.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"

namespace od::rt {
namespace {

// A backend in a file of its own, and its devices.
class Module {
 public:
  Module(DLDeviceType type, std::filesystem::path file)
      : type_(type), name_(file.stem()), file_(std::move(file)) {}

  [[nodiscard]] DLDeviceType type() const { return type_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  Backend& backend() {
    load();
    if (backend_ == nullptr) refuse();
    if (is_inherited()) fail(OD_ERROR_DEVICE, name_, " is not available: ", forked_.unavailable);
    return *backend_;
  }

  Device& device(int64_t ordinal) {
    load();
    const bool is_first = ordinal >= 0 && ordinal < std::ssize(devices_);
    Device* found = is_first ? &devices_[ordinal] : added(ordinal);
    if (found == nullptr && devices_.empty()) refuse();
    if (found == nullptr) {
      fail(OD_ERROR_DEVICE, "there is no device ", name_, ":", ordinal, "; the last one is ",
           devices_.back().name());
    }
    if (found->is_released()) fail(OD_ERROR_DEVICE, found->name(), " has been released");
    (void)found->backend();
    return *found;
  }

  // Backends list emulated devices last.
  Device& default_device() {
    Device& first = device(0);
    if (!first.is_emulated()) return first;
    fail(OD_ERROR_DEVICE, name_, " has no GPU: ", first.info().description,
         " runs on the CPU; name it as '", first.name(), "' to use it");
  }

  Device& add(int32_t ordinal, DeviceModel model) {
    return *added_.add(std::make_unique<Device>(backend(), DLDevice{type_, ordinal},
                                                text(name_, ":", ordinal), std::move(model)));
  }

  void list(std::vector<const od_device_info*>& infos) {
    load();
    std::vector<const od_device_info*> own;
    own.reserve(devices_.size());
    for (const Device& found : devices_) own.push_back(&found.info());
    added_.each([&own](const std::unique_ptr<Device>& found) {
      if (!found->is_released()) own.push_back(&found->info());
    });
    std::ranges::sort(own, {}, [](const od_device_info* info) { return info->device.device_id; });
    if (own.empty() || is_inherited()) own = {own.empty() ? &absent_ : &forked_};
    infos.insert(infos.end(), own.begin(), own.end());
  }

 private:
  [[noreturn]] void refuse() const { fail(OD_ERROR_DEVICE, name_, " is not available: ", reason_); }

  [[nodiscard]] bool is_inherited() const { return generation_ != fork_generation(); }

  [[nodiscard]] Device* added(int64_t ordinal) const {
    const auto* found = added_.find([=](const auto& made) { return made->ordinal() == ordinal; });
    return found != nullptr ? found->get() : nullptr;
  }

  void load() {
    if (once_.run([this] { start(); })) return;
    fail(OD_ERROR_DEVICE, name_, " cannot be used: the process forked while it was starting");
  }

  void start() {
    devices_.clear();
    generation_ = fork_generation();
    try {
      open();
    } catch (const Error& error) {
      reason_ = error.what();
    }
    absent_ = {sizeof(od_device_info), {type_, 0}, name_.c_str(), "", reason_.c_str(), 0};
    forked_ = absent_;
    forked_.unavailable = "the parent of this forked process used it";
  }

  void open() {
    if (std::error_code ignored; !std::filesystem::exists(file_, ignored)) {
      fail(OD_ERROR_DEVICE, "this build of opdock has no ", name_, " backend");
    }
    void* library = dlopen(file_.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) fail(OD_ERROR_DEVICE, dlerror());
    const auto entry = reinterpret_cast<BackendEntry>(dlsym(library, kBackendEntryName));
    backend_ = entry != nullptr ? entry(kBackendBuild) : nullptr;
    if (backend_ == nullptr)
      fail(OD_ERROR_DEVICE, file_.native(), " is of another build of opdock");
    for (DeviceModel& model : backend_->discover()) {
      const DLDevice id{type_, static_cast<int32_t>(devices_.size())};
      devices_.emplace_back(*backend_, id, text(name_, ":", id.device_id), std::move(model));
    }
  }

  DLDeviceType type_;
  std::string name_;
  std::filesystem::path file_;
  Once once_;
  Backend* backend_ = nullptr;
  uint64_t generation_ = 0;
  std::deque<Device> devices_;
  GrowingList<std::unique_ptr<Device>> added_;
  std::string reason_ = "it found no device";
  od_device_info absent_{};
  od_device_info forked_{};
};

struct Modules : std::deque<Module> {
  Modules() {
    emplace_back(kDLCUDA, paths().backends / "cuda.so");
    emplace_back(kDLVulkan, paths().backends / "vulkan.so");
    // The way in for a backend under development, such as the tests' own.
    const char* extra = platform::setting("OPDOCK_EXTRA_BACKEND");
    if (extra != nullptr && extra[0] == '/') emplace_back(kDLExtDev, extra);
  }
};

struct Host : Device {
  Host() : Device(cpu_backend(), {kDLCPU, 0}, "cpu", cpu_backend().discover().front()) {}
};

Module* module_of(int32_t type) {
  for (Module& module : immortal<Modules>()) {
    if (module.type() == type) return &module;
  }
  return nullptr;
}

}  // namespace

Device& host_device() { return immortal<Host>(); }

Device& find_device(DLDevice id) {
  id = home_of(id);
  if (id.device_type == kDLCPU) return host_device();
  Module* module = module_of(id.device_type);
  if (module == nullptr) fail(OD_ERROR_DEVICE, "there is no backend for ", device_name(id));
  return module->device(id.device_id);
}

Device& find_device(std::string_view name) {
  const std::string_view kind = name.substr(0, name.find(':'));
  int64_t ordinal = 0;
  if (kind.size() < name.size()) {
    const char* end = name.data() + name.size();
    const auto parsed = std::from_chars(name.data() + kind.size() + 1, end, ordinal);
    if (parsed.ec != std::errc() || parsed.ptr != end || ordinal < 0) {
      fail(OD_ERROR_VALUE, "device '", name, "' has no valid number; expected a form like '", kind,
           ":0'");
    }
  }
  if (kind == "cpu") {
    if (ordinal != 0) fail(OD_ERROR_DEVICE, "there is no device ", name, "; the host is 'cpu'");
    return host_device();
  }
  std::vector<std::string_view> kinds{"cpu"};
  for (Module& module : immortal<Modules>()) {
    if (module.name() == kind)
      return kind == name ? module.default_device() : module.device(ordinal);
    kinds.push_back(module.name());
  }
  fail(OD_ERROR_VALUE, "unknown device '", name, "'; ", suggest(kind, kinds));
}

Backend& find_backend(DLDeviceType type) { return module_of(type)->backend(); }

Device& add_device(DLDevice id, DeviceModel model) {
  return module_of(id.device_type)->add(id.device_id, std::move(model));
}

std::vector<const od_device_info*> list_devices() {
  std::vector<const od_device_info*> infos{&host_device().info()};
  for (Module& module : immortal<Modules>()) module.list(infos);
  return infos;
}

std::string device_type_name(int32_t type) {
  if (type == kDLCPU) return "cpu";
  const Module* module = module_of(type);
  return module != nullptr ? module->name() : text("DLPack device type ", type);
}

std::string device_name(DLDevice id) {
  id = home_of(id);
  return id.device_type == kDLCPU ? "cpu"
                                  : text(device_type_name(id.device_type), ":", id.device_id);
}

}  // namespace od::rt
