#include "inspect/commands.hpp"

#include <unistd.h>

#include <filesystem>

#include "console.hpp"
#include "failure.hpp"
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

PluginContents contents_of(const od_plugin_info* plugin) {
  std::vector<Operator> own = operators();
  std::erase_if(own, [plugin](const Operator& op) { return &op.plugin() != plugin; });
  return {plugin, std::move(own)};
}

std::string describe(const Report& report, const std::string& subject) {
  std::vector<std::string> plugin_names;
  for (const od_plugin_info* plugin : loaded_plugins()) {
    if (plugin->name == subject) return report.plugin(contents_of(plugin));
    plugin_names.emplace_back(plugin->name);
  }
  od_op* found = nullptr;
  if (od_op_find(subject.c_str(), &found) == OD_OK) return report.op(Operator(found));
  std::error_code ignored;
  if (subject.find('/') == std::string::npos && !subject.ends_with(".so") &&
      !std::filesystem::is_regular_file(subject, ignored)) {
    misuse(od_error_message(), " (the plugins are ", join(plugin_names), ")");
  }
  const Plugin plugin(subject);
  return report.plugin(contents_of(&plugin.info()));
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
}

void show_info(const InspectArguments& arguments) {
  print(describe(report_for(arguments), arguments.subject));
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
  if (arguments.plugin_dir) words.push_back(directory(OD_DIRECTORY_PLUGINS));
  if (arguments.cmake_dir) words.push_back(directory(OD_DIRECTORY_LIBRARY) + "/cmake/opdock");
  if (arguments.pkg_config_dir) words.push_back(directory(OD_DIRECTORY_LIBRARY) + "/pkgconfig");
  const int folders =
      arguments.lib_dir + arguments.plugin_dir + arguments.cmake_dir + arguments.pkg_config_dir;
  if (folders + has_flags != 1) {
    misuse(
        "config takes --cflags, --libs or both, or else --lib-dir, --plugin-dir, "
        "--cmake-dir or --pkg-config-dir");
  }
  print(join(words, " ") + "\n");
}

}  // namespace od::cli
