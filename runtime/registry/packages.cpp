#include "registry/packages.hpp"

#include <filesystem>
#include <fstream>

#include "registry/loading.hpp"
#include "registry/registry.hpp"
#include "support/names.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"

namespace od::rt {
namespace {

namespace fs = std::filesystem;

struct Added {
  std::vector<std::string> folders;
};

std::vector<std::string> package_folders() {
  std::vector<std::string> all = listed_in("OPDOCK_PACKAGE_PATH");
  const std::scoped_lock lock(process_mutex());
  std::ranges::copy(immortal<Added>().folders, std::back_inserter(all));
  all.push_back(paths().packages);
  return all;
}

// The first entry of a name holds, as the first package on Python's path does.
void read_entry_points(const fs::path& metadata, auto& found) {
  std::ifstream file(metadata / "entry_points.txt");
  bool is_ours = false;
  for (std::string line; std::getline(file, line);) {
    std::erase_if(line, [](unsigned char one) { return std::isspace(one) != 0; });
    if (line.starts_with('[')) is_ours = line == "[opdock.plugins]";
    const size_t equals = line.find('=');
    if (!is_ours || equals == std::string::npos) continue;
    const std::string name = line.substr(0, equals);
    std::string package = line.substr(equals + 1);
    std::ranges::replace(package, '.', '/');
    if (is_identifier(name) && !package.starts_with('/'))
      found.try_emplace(name, metadata.parent_path() / package / (name + ".so"));
  }
}

}  // namespace

void add_package_folder(std::string folder) {
  if (!folder.starts_with('/'))
    fail(OD_ERROR_VALUE, "the folder of packages is '", folder, "'; expected an absolute path");
  const std::scoped_lock lock(process_mutex());
  std::vector<std::string>& folders = immortal<Added>().folders;
  if (std::ranges::count(folders, folder) == 0) folders.push_back(std::move(folder));
}

std::map<std::string, std::string, std::less<>> installed_plugins() {
  std::map<std::string, std::string, std::less<>> found;
  for (const std::string& folder : package_folders()) {
    std::error_code ignored;
    for (const fs::path& entry : fs::directory_iterator(folder, ignored)) {
      if (entry.extension() == ".dist-info") read_entry_points(entry, found);
    }
  }
  return found;
}

Ref<Op> find_or_load_op(std::string_view name, const od_host& host) try {
  return registry().find(name);
} catch (const Error&) {
  const std::string_view plugin = name.substr(0, name.find('.'));
  if (plugin == name || std::ranges::count(registry().plugins(), plugin, &Plugin::name) != 0) throw;
  const auto installed = installed_plugins();
  const auto found = installed.find(plugin);
  if (found == installed.end()) throw;
  load_plugin(found->second, host);
  return registry().find(name);
}

}  // namespace od::rt
