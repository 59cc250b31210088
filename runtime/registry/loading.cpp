#include "registry/loading.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "registry/registry.hpp"
#include "support/failure.hpp"
#include "support/files.hpp"
#include "support/log.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"

namespace od::rt {
namespace {

namespace fs = std::filesystem;

void add_declared_ops(Plugin& plugin) {
  const Items declared(plugin.ops());
  const auto* next = declared.begin();
  try {
    while (next != declared.end()) registry().add_op(plugin, Op::make(plugin, **next++));
  } catch (...) {
    std::for_each(next, declared.end(), discard);
    throw;
  }
}

Plugin& load_file(const std::string& given, const od_host& host) {
  const FileIdentity identity = FileIdentity::of(given);
  const std::string path = fs::canonical(given);
  if (Plugin* loaded = registry().load_again(path, identity)) return *loaded;

  const std::optional<Registry::Claim> claim = registry().claim_on(given);
  const Ref<Plugin> plugin = claim ? make_ref<Plugin>(path, identity, *claim->plugin)
                                   : make_ref<Plugin>(path, identity, host);
  registry().enter(*plugin);
  try {
    if (claim) {
      const char* refusal = claim->load(claim->data, path.c_str(), plugin.get());
      if (refusal != nullptr) fail(OD_ERROR_PLUGIN, refusal);
    }
    add_declared_ops(*plugin);
    plugin->start(host);
    Plugin& published = registry().publish(*plugin);
    if (&published != plugin.get()) registry().withdraw(*plugin);
    return published;
  } catch (...) {
    registry().withdraw(*plugin);
    // Not the exception itself: if the plugin threw it, its code is about to be unloaded.
    throw Failure::current();
  }
}

// What is not a folder that can be listed is taken for a plugin, so that loading it says why.
std::vector<fs::path> plugins_at(const fs::path& path) try {
  std::vector<fs::path> files;
  for (const FolderEntry& entry : folder_entries(path)) {
    if (entry.name.ends_with(".so") && !entry.is_folder) files.push_back(path / entry.name);
  }
  std::ranges::sort(files);
  return files;
} catch (const Error&) {
  return {path};
}

class Defaults {
 public:
  void load(const od_host& host, OnFailure on_failure) {
    // A plugin may use the registry as it starts. A child forked meanwhile has what was loaded.
    static thread_local bool is_loading = false;
    bool is_first = false;
    const auto load_once = [&] {
      is_first = is_loading = true;
      load_all(host);
      is_loading = false;
    };
    if (is_loading || !once_.run(load_once)) return;
    if (is_first && on_failure == OnFailure::kLog) {
      for (const Cause& cause : failures_) log(OD_LOG_WARNING, cause.message.c_str());
    }
    if (on_failure == OnFailure::kThrow && !failures_.empty()) throw Failure(failures_);
  }

 private:
  void load_all(const od_host& host) noexcept {
    try {
      if (fs::exists(paths().plugins)) load_entry(paths().plugins, host);
      for (const std::string& entry : listed_in("OPDOCK_PLUGIN_PATH")) load_entry(entry, host);
    } catch (...) {
      log(OD_LOG_WARNING, "the default plugins could not all be loaded");
    }
  }

  void load_entry(const fs::path& entry, const od_host& host) {
    for (const fs::path& file : plugins_at(entry)) {
      try {
        load_plugin(file, host);
      } catch (...) {
        failures_.push_back(Failure::current().causes().front());
      }
    }
  }

  Once once_;
  std::vector<Cause> failures_;
};

}  // namespace

Plugin& load_plugin(const std::string& path, const od_host& host) {
  collect(Sweep::kAll);
  try {
    return load_file(path, host);
  } catch (...) {
    throw Failure::current().about(text("cannot load plugin ", path));
  }
}

void load_default_plugins(const od_host& host, OnFailure on_failure) {
  immortal<Defaults>().load(host, on_failure);
}

}  // namespace od::rt
