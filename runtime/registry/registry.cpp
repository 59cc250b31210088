#include "registry/registry.hpp"

#include <algorithm>
#include <opdock/cpp/error.hpp>

#include "support/names.hpp"
#include "support/process.hpp"

namespace od::rt {

Registry& registry() { return immortal<Registry>(); }

Registry::Entry& Registry::entry_of(const Plugin& plugin) {
  for (Entry& entry : entries_) {
    if (entry.plugin.get() == &plugin) return entry;
  }
  fail(OD_ERROR_PLUGIN, "plugin '", plugin.name(), "' has been unloaded");
}

Registry::Entry* Registry::loaded_from(const std::string& path, const FileIdentity& identity) {
  for (Entry& entry : entries_) {
    const Plugin& plugin = *entry.plugin;
    if (entry.loads == 0) continue;
    if (plugin.identity() == identity) return &entry;
    if (plugin.path() == path) {
      fail(OD_ERROR_PLUGIN, "the file has changed since it was loaded; unload it first");
    }
  }
  return nullptr;
}

void Registry::check_op_is_free(const Entry& asking, const std::string& name) const {
  for (const Entry& entry : entries_) {
    if (&entry != &asking && entry.loads > 0 && entry.ops.contains(name)) {
      fail(OD_ERROR_PLUGIN, "operator '", name, "' is in both ", entry.plugin->path(), " and ",
           asking.plugin->path());
    }
  }
}

void Registry::check_suffix_is_free(const Entry& asking, const std::string& suffix) const {
  for (const Entry& entry : entries_) {
    if (&entry != &asking && entry.loads > 0 && entry.claims.contains(suffix)) {
      fail(OD_ERROR_PLUGIN, "the suffix '", suffix, "' is claimed by both ", entry.plugin->path(),
           " and ", asking.plugin->path());
    }
  }
}

void Registry::enter(Plugin& plugin) {
  const std::scoped_lock lock(process_mutex());
  entries_.push_back({Ref<Plugin>(&plugin)});
}

Ref<Plugin> Registry::pin(const Plugin& plugin) {
  const std::scoped_lock lock(process_mutex());
  return entry_of(plugin).plugin;
}

void Registry::add_op(Plugin& plugin, const Ref<Op>& op) {
  if ((op->desc().flags & OD_OP_UNLISTED) != 0) return;
  const std::scoped_lock lock(process_mutex());
  Entry& entry = entry_of(plugin);
  if (entry.loads > 0) check_op_is_free(entry, op->name());
  if (!entry.ops.try_emplace(op->name(), op).second) {
    fail(OD_ERROR_PLUGIN, "operator '", op->name(), "' is in ", plugin.path(), " already");
  }
}

void Registry::remove_op(Plugin& plugin, std::string_view name) {
  Ops::node_type removed;  // ends after the lock
  const std::scoped_lock lock(process_mutex());
  Ops& ops = entry_of(plugin).ops;
  const auto found = ops.find(name);
  if (found == ops.end()) {
    fail(OD_ERROR_NOT_FOUND, "plugin '", plugin.name(), "' does not list operator '", name, "'");
  }
  removed = ops.extract(found);
}

void Registry::claim_suffix(Plugin& plugin, std::string suffix, FileLoader load, void* data) {
  if (suffix.size() < 2 || suffix.front() != '.' || suffix == ".so") {
    fail(OD_ERROR_VALUE, "cannot claim the suffix '", suffix, "'; expected one such as '.py'");
  }
  const std::scoped_lock lock(process_mutex());
  Entry& entry = entry_of(plugin);
  if (entry.loads > 0) check_suffix_is_free(entry, suffix);
  entry.claims.insert_or_assign(std::move(suffix), Claim{entry.plugin, load, data});
}

Plugin& Registry::publish(Plugin& plugin) {
  const std::scoped_lock lock(process_mutex());
  Entry* entry = loaded_from(plugin.path(), plugin.identity());
  if (entry == nullptr) {
    entry = &entry_of(plugin);
    for (const auto& [name, op] : entry->ops) check_op_is_free(*entry, name);
    for (const auto& [suffix, claim] : entry->claims) check_suffix_is_free(*entry, suffix);
    for (const Entry& other : entries_) {
      if (other.loads == 0 || other.plugin->name() != plugin.name()) continue;
      fail(OD_ERROR_PLUGIN, "the plugin name '", plugin.name(), "' is that of both ",
           other.plugin->path(), " and ", plugin.path());
    }
  }
  ++entry->loads;
  return *entry->plugin;
}

void Registry::withdraw(Plugin& plugin) noexcept {
  std::list<Entry> removed;  // ends after the lock
  const std::scoped_lock lock(process_mutex());
  const auto entry = std::ranges::find_if(
      entries_, [&](const Entry& candidate) { return candidate.plugin.get() == &plugin; });
  if (entry != entries_.end() && --entry->loads <= 0)
    removed.splice(removed.end(), entries_, entry);
}

Plugin* Registry::load_again(const std::string& path, const FileIdentity& identity) {
  const std::scoped_lock lock(process_mutex());
  Entry* entry = loaded_from(path, identity);
  if (entry == nullptr) return nullptr;
  ++entry->loads;
  return entry->plugin.get();
}

std::optional<Registry::Claim> Registry::claim_on(std::string_view path) {
  const std::scoped_lock lock(process_mutex());
  for (const Entry& entry : entries_) {
    for (const auto& [suffix, claim] : entry.claims) {
      if (entry.loads > 0 && path.ends_with(suffix)) return claim;
    }
  }
  return std::nullopt;
}

Ref<Op> Registry::find(std::string_view name) {
  {
    const std::scoped_lock lock(process_mutex());
    for (const Entry& entry : entries_) {
      const auto found = entry.ops.find(name);
      if (entry.loads > 0 && found != entry.ops.end()) return found->second;
    }
  }
  const std::vector<Ref<Op>> all = ops();
  std::vector<std::string_view> names(all.size());
  std::ranges::transform(all, names.begin(), &Op::name);
  fail(OD_ERROR_NOT_FOUND, "unknown operator '", name, "'; ", suggest(name, names));
}

std::vector<Ref<Op>> Registry::ops() {
  std::vector<Ref<Op>> all;
  {
    const std::scoped_lock lock(process_mutex());
    for (const Entry& entry : entries_) {
      if (entry.loads == 0) continue;
      for (const auto& [name, op] : entry.ops) all.push_back(op);
    }
  }
  std::ranges::sort(all, {}, [](const Ref<Op>& op) { return std::string_view(op->name()); });
  return all;
}

std::vector<Ref<Plugin>> Registry::plugins() {
  std::vector<Ref<Plugin>> all;
  {
    const std::scoped_lock lock(process_mutex());
    for (const Entry& entry : entries_) {
      if (entry.loads > 0) all.push_back(entry.plugin);
    }
  }
  std::ranges::sort(all, {}, &Plugin::name);
  return all;
}

}  // namespace od::rt
