// The names of the process: its plugins, their operators, and the file suffixes that they claim.
// Plugin code never runs under its lock.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "registry/op.hpp"

namespace od::rt {

using FileLoader = const char* (*)(void* data, const char* path, od_plugin* file);

class Registry {
 public:
  struct Claim {
    Ref<Plugin> plugin;
    FileLoader load;
    void* data;
  };

  // A plugin is entered, given its names, and then published or withdrawn as a whole.
  void enter(Plugin& plugin);
  // Throws once it is withdrawn: it may have no references left then, and must not get new ones.
  Ref<Plugin> pin(const Plugin& plugin);
  void add_op(Plugin& plugin, const Ref<Op>& op);
  void remove_op(Plugin& plugin, std::string_view name);
  void claim_suffix(Plugin& plugin, std::string suffix, FileLoader load, void* data);
  // Counts a load. Returns `plugin`, or another thread's load of the same file.
  Plugin& publish(Plugin& plugin);
  // Undoes one load, or the entering of a plugin that was not published.
  void withdraw(Plugin& plugin) noexcept;

  // Counts a load of the file if it is loaded already. Throws if it has changed since.
  Plugin* load_again(const std::string& path, const FileIdentity& identity);

  std::optional<Claim> claim_on(std::string_view path);
  Ref<Op> find(std::string_view name);
  std::vector<Ref<Op>> ops();
  std::vector<Ref<Plugin>> plugins();

 private:
  using Ops = std::map<std::string, Ref<Op>, std::less<>>;
  struct Entry {
    Ref<Plugin> plugin;
    int64_t loads = 0;  // 0 until it is published
    Ops ops = {};
    std::map<std::string, Claim> claims = {};
  };

  Entry& entry_of(const Plugin& plugin);
  Entry* loaded_from(const std::string& path, const FileIdentity& identity);
  void check_op_is_free(const Entry& asking, const std::string& name) const;
  void check_suffix_is_free(const Entry& asking, const std::string& suffix) const;

  std::list<Entry> entries_;
};

Registry& registry();

}  // namespace od::rt
