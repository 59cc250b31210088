#include "registry/plugin.hpp"

#include <filesystem>
#include <utility>

#include "support/names.hpp"
#include "support/sized.hpp"

namespace od::rt {

Plugin::Plugin(std::string path, const FileIdentity& identity, const od_host& host)
    : path_(std::move(path)), identity_(identity) {
  void* symbol = library_.emplace(path_, identity).symbol("opdock_plugin_entry");
  if (symbol == nullptr) {
    fail(OD_ERROR_PLUGIN, "it is not an opdock plugin: it does not export opdock_plugin_entry");
  }
  const od_plugin_desc* desc = reinterpret_cast<decltype(&opdock_plugin_entry)>(symbol)(&host);
  if (desc == nullptr) fail(OD_ERROR_PLUGIN, "opdock_plugin_entry returned NULL");
  if (desc->abi_major != OD_ABI_MAJOR || desc->abi_minor > OD_ABI_MINOR) {
    fail(OD_ERROR_VERSION, "it needs plugin ABI ", desc->abi_major, ".", desc->abi_minor,
         ", and this runtime has ", OD_ABI_MAJOR, ".", OD_ABI_MINOR);
  }
  desc_ = read_known(*desc, "od_plugin_desc");
  name_ = desc_.name != nullptr ? desc_.name : "";
  if (!is_identifier(name_)) {
    fail(OD_ERROR_PLUGIN, "it is named '", name_, "'; expected letters, digits and '_'");
  }
  describe();
}

Plugin::Plugin(std::string path, const FileIdentity& identity, Plugin& loader)
    : path_(std::move(path)),
      identity_(identity),
      loader_(&loader),
      name_(std::filesystem::path(path_).stem()) {
  for (char& letter : name_) {
    if (!is_identifier(text('_', letter))) letter = '_';
  }
  if (!is_identifier(name_)) name_.insert(name_.begin(), '_');
  desc_.abi_major = OD_ABI_MAJOR;
  describe();
}

void Plugin::describe() {
  const auto or_empty = [](const char* text) { return text != nullptr ? text : ""; };
  info_ = {sizeof(od_plugin_info), name_.c_str(),   or_empty(desc_.version), or_empty(desc_.doc),
           path_.c_str(),          desc_.abi_major, desc_.abi_minor};
}

Plugin::~Plugin() {
  if (started_ && desc_.stop != nullptr) desc_.stop(state_);
}

void Plugin::start(const od_host& host) {
  const char* refusal = desc_.start != nullptr ? desc_.start(&host, this, &state_) : nullptr;
  if (refusal != nullptr) fail(OD_ERROR_PLUGIN, refusal);
  started_ = true;
}

const void* Plugin::extension(const char* name, uint32_t version) const {
  return desc_.extension != nullptr ? desc_.extension(state_, name, version) : nullptr;
}

void Plugin::note_unfenced_work(Device& device) {
  if (devices_.find([&](const Device* noted) { return noted == &device; }) == nullptr) {
    devices_.add(&device);
  }
}

void Plugin::on_last_release() noexcept {
  bool is_safe = true;
  devices_.each([&](Device* device) {
    try {
      stamp(Fence::record_all(*device), Access::kRead);
    } catch (...) {
      is_safe = false;
    }
  });
  // Where the work cannot be fenced, the code stays for good.
  if (is_safe) Resource::on_last_release();
}

}  // namespace od::rt
