#include "inspect/commands.hpp"

#include <unistd.h>

#include <filesystem>

#include "console.hpp"
#include "failure.hpp"
#include "inspect/installed.hpp"
#include "inspect/manifest.hpp"
#include "inspect/report.hpp"
#include "inspect/vocabulary.hpp"

namespace od::cli {
namespace {

const Report& report_for(const InspectArguments& arguments) {
  return arguments.json ? kJsonReport : kTextReport;
}

// The descriptions last, since the tool unloads no plugin.
std::vector<const od_plugin_info*> loaded_plugins() {
  return detail::collect<const od_plugin_info*>(od_each_plugin);
}

std::string describe_file(const InspectArguments& arguments, const std::string& file) {
  std::error_code ignored;
  if (arguments.json && std::filesystem::is_regular_file(file, ignored)) {
    if (const std::optional<std::string> manifest = read_manifest(file)) return *manifest;
  }
  if (arguments.refuses_to_load)
    fail(OD_ERROR_NOT_FOUND, file, " has no manifest; its author adds one with 'opdock manifest'");
  const Plugin plugin(file);
  return report_for(arguments).plugin(contents_of(&plugin.info()));
}

std::string describe(const InspectArguments& arguments) {
  const std::string& subject = arguments.subject;
  const std::string file = file_of_plugin(subject);
  std::error_code ignored;
  const bool is_file = std::filesystem::is_regular_file(file, ignored);
  // Looking for an operator "mine.so" would load an installed plugin "mine".
  if (arguments.refuses_to_load || (is_file && subject.ends_with(".so")))
    return describe_file(arguments, file);
  std::vector<std::string> plugin_names;
  for (const od_plugin_info* plugin : loaded_plugins()) {
    if (plugin->name == subject) return report_for(arguments).plugin(contents_of(plugin));
    plugin_names.emplace_back(plugin->name);
  }
  od_op* found = nullptr;
  if (od_op_find(subject.c_str(), &found) == OD_OK)
    return report_for(arguments).op(Operator(found));
  if (subject.find('/') == std::string::npos && !subject.ends_with(".so") && !is_file)
    misuse(od_error_message(), " (the plugins are ", join(plugin_names), ")");
  return describe_file(arguments, file);
}

std::string directory(int32_t which) {
  const char* path = od_directory(which);
  if (path == nullptr) fail(OD_ERROR_FAILED, od_error_message());
  return path;
}

}  // namespace

void show_devices(const InspectArguments& arguments) {
  print(report_for(arguments).devices(devices()));
}

void show_list(const InspectArguments& arguments) {
  std::vector<PluginContents> plugins;
  for (const od_plugin_info* plugin : loaded_plugins()) plugins.push_back(contents_of(plugin));
  print(report_for(arguments).list(plugins));
  auto waiting = installed_plugins();
  for (const PluginContents& plugin : plugins) waiting.erase(plugin.info->name);
  for (const auto& [name, path] : waiting) {
    if (!arguments.json) print(text("\n", name, " is installed, and loads as it is first used\n"));
  }
}

void show_info(const InspectArguments& arguments) {
  if (arguments.refuses_to_load && !arguments.json) misuse("--no-load needs --json");
  print(describe(arguments));
}

void show_config(const ConfigArguments& arguments) {
  std::vector<std::string> words;
  if (arguments.cflags) words.push_back("-I" + directory(OD_DIRECTORY_INCLUDE));
  if (arguments.libs) {
    const std::string folder = directory(OD_DIRECTORY_LIBRARY);
    // A wheel holds no symbolic links.
    const bool has_link = access((folder + "/libopdock.so").c_str(), F_OK) == 0;
    words.push_back(
        text("-L", folder, " -Wl,-rpath,", folder, has_link ? " -lopdock" : " -l:libopdock.so.1"));
  }
  const bool has_flags = !words.empty();
  if (arguments.lib_dir) words.push_back(directory(OD_DIRECTORY_LIBRARY));
  if (arguments.include_dir) words.push_back(directory(OD_DIRECTORY_INCLUDE));
  if (arguments.plugin_dir) words.push_back(directory(OD_DIRECTORY_PLUGINS));
  if (arguments.cmake_dir) words.push_back(directory(OD_DIRECTORY_LIBRARY) + "/cmake/opdock");
  if (arguments.pkg_config_dir) words.push_back(directory(OD_DIRECTORY_LIBRARY) + "/pkgconfig");
  const int folders = arguments.lib_dir + arguments.include_dir + arguments.plugin_dir +
                      arguments.cmake_dir + arguments.pkg_config_dir;
  if (folders + has_flags != 1) {
    misuse(
        "config takes --cflags, --libs or both, or else --lib-dir, --include-dir, --plugin-dir, "
        "--cmake-dir or --pkg-config-dir");
  }
  print(join(words, " ") + "\n");
}

}  // namespace od::cli
