// A loaded plugin. Its code stays while anything refers to it, or its work is queued.
#pragma once

#include <opdock/opdock.h>
#include <opdock/plugin.h>

#include <optional>
#include <string>

#include "device/resource.hpp"
#include "registry/library.hpp"
#include "support/growing_list.hpp"

struct od_plugin {};

namespace od::rt {

class Plugin final : public od_plugin, public Resource {
 public:
  // Opens a shared library and checks its descriptor. Its `start` has not run.
  Plugin(std::string path, const FileIdentity& identity, const od_host& host);
  // For a file that another plugin loads; it pins that one.
  Plugin(std::string path, const FileIdentity& identity, Plugin& loader);
  ~Plugin() override;

  void start(const od_host& host);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const FileIdentity& identity() const { return identity_; }
  [[nodiscard]] const od_plugin_info& info() const { return info_; }
  [[nodiscard]] const od_op_desc* const* ops() const { return desc_.ops; }
  [[nodiscard]] const void* extension(const char* name, uint32_t version) const;

  // An event for every call would cost more than a small kernel's launch. So a call that needs
  // nothing kept but the code only notes its device, and the plugin's end fences all of that.
  void note_unfenced_work(Device& device);

 private:
  void describe();
  void on_last_release() noexcept override;

  std::string path_;
  FileIdentity identity_;
  std::optional<Library> library_;
  Ref<Plugin> loader_;
  od_plugin_desc desc_{};
  std::string name_;
  od_plugin_info info_{};
  void* state_ = nullptr;
  bool started_ = false;
  GrowingList<Device*> devices_;
};

}  // namespace od::rt
