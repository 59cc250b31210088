#include "new/command.hpp"

#include <fcntl.h>

#include <filesystem>
#include <map>
#include <opdock/opdock.hpp>

#include "console.hpp"
#include "files/temporary.hpp"
#include "new/templates.hpp"
#include "platform.hpp"
#include "quoting.hpp"

namespace od::cli {
namespace {

namespace fs = std::filesystem;

using Values = std::map<std::string, std::string, std::less<>>;

std::string plugin_name_of(const fs::path& folder) {
  std::string name = folder.filename();
  std::ranges::replace(name, '-', '_');
  const auto is_allowed = [](unsigned char letter) {
    return letter < 128 && (std::isalnum(letter) != 0 || letter == '_');
  };
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ||
      !std::ranges::all_of(name, is_allowed)) {
    misuse("'", folder.filename().native(),
           "' cannot be a plugin's name; expected letters, digits, ",
           "'_' and '-', and no digit first");
  }
  if (name == "opdock") misuse("'opdock' is kept for opdock's own operators");
  for (const od_plugin_info* plugin : detail::collect<const od_plugin_info*>(od_each_plugin)) {
    if (plugin->name == name) misuse("'", name, "' is the name of the plugin ", plugin->path);
  }
  return name;
}

// A line that starts with "@tag " is kept, without that, if the tag is among the values. "@TAG@"
// within a line is replaced, once: a value is never read as a template.
std::string fill(std::string_view pattern, const Values& values) {
  std::string filled;
  while (!pattern.empty()) {
    std::string_view line = pattern.substr(0, pattern.find('\n') + 1);
    pattern.remove_prefix(line.size());
    if (line.starts_with('@') && std::islower(line[1]) != 0) {
      const size_t end = line.find_first_of(" \n");
      if (!values.contains(line.substr(1, end - 1))) continue;
      line.remove_prefix(end + (line[end] == ' ' ? 1 : 0));
    }
    for (size_t open = 0; (open = line.find('@')) != std::string_view::npos;) {
      const size_t close = line.find('@', open + 1);
      filled.append(line.substr(0, open))
          .append(values.find(line.substr(open + 1, close - open - 1))->second);
      line.remove_prefix(close + 1);
    }
    filled += line;
  }
  return filled;
}

std::string for_meson(std::string_view word) {
  std::string quoted = "'";
  for (const char letter : word) {
    quoted += letter == '\n'                     ? "\\n"
              : letter == '\'' || letter == '\\' ? text('\\', letter)
                                                 : text(letter);
  }
  return quoted + "'";
}

void write_folder(const fs::path& folder, const Values& files) {
  const fs::path parent = folder.has_parent_path() ? folder.parent_path() : ".";
  const fs::path staging = parent / text(".opdock-new-", getpid());
  const DeferredSignals deferred;
  if (mkdir(staging.c_str(), 0777) != 0) fail_io("create", folder);
  try {
    for (const auto& [name, content] : files) {
      Descriptor file(
          open((staging / name).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
      if (!file) fail_io("write", folder / name);
      write_all(file.get(), content, folder / name);
      file.finish_writing(folder / name);
    }
    // It replaces an empty folder, and nothing else.
    if (rename(staging.c_str(), folder.c_str()) != 0)
      fail_io("create", folder, errno == ENOTEMPTY || errno == ENOTDIR ? EEXIST : errno);
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(staging, ignored);
    throw;
  }
}

}  // namespace

void make_project(const NewArguments& arguments) {
  const std::string& language = arguments.language;
  if (language != "c" && language != "cpp") misuse("--lang is '", language, "'; expected c or cpp");
  fs::path folder = arguments.folder;
  if (!folder.has_filename()) folder = folder.parent_path();
  const std::string name = plugin_name_of(folder);
  const bool is_c = language == "c";
  const std::string source = is_c ? name + ".c" : "scale.kit";
  // A distribution's name starts and ends with a letter or a digit.
  const std::string distribution = text("opdock-", name, name.ends_with('_') ? "plugin" : "");

  Values values{{"NAME", name},
                {"AT", "@"},
                {"DISTRIBUTION", distribution},
                {"SOURCE", source},
                {"CUDA", arguments.cuda ? "enabled" : "auto"},
                {"VULKAN", arguments.vulkan ? "enabled" : "auto"},
                {"OPDOCK", for_meson(platform::own_program().native())},
                {language, ""},
                {arguments.wheel ? "wheel" : "plain", ""},
                {language + (arguments.cuda ? "_cuda" : "_cpu"), ""}};
  if (arguments.cuda) values.emplace("cuda", "");
  if (arguments.cuda || !is_c) values.emplace("nvcc", "");
  if (arguments.vulkan) values.insert({{"vulkan", ""}, {language + "_vulkan", ""}});
  Values files{{"meson.build", "meson.build.in"},
               {"README.md", "README.md.in"},
               {".gitignore", "gitignore.in"},
               {"reference.py", "reference.py.in"},
               {source, is_c ? "plugin.c.in" : "scale.kit.in"}};
  if (!is_c) files.insert({{"plugin.cpp", "plugin.cpp.in"}, {"meson.options", "meson.options.in"}});
  if (is_c && arguments.cuda) files.emplace(name + "_cuda.cu", "kernel.cu.in");
  if (is_c && arguments.vulkan) files.emplace("scale.comp", "shader.comp.in");
  if (arguments.wheel) files.emplace("pyproject.toml", "pyproject.toml.in");
  for (auto& [file, content] : files) content = fill(template_named(content), values);
  write_folder(folder, files);
  print(text("Wrote the operator ", name, ".scale, in ", (folder / source).native(),
             ". To build and check it:\n", "  cd ", for_shell(folder.native()),
             "\n  meson setup build && meson compile -C build\n", "  opdock check build/", name,
             ".so --reference reference.py\n",
             arguments.wheel ? "To install it:\n  pip install .\n" : ""));
}

}  // namespace od::cli
