// The plugins that Python packages ship.
#pragma once

#include <filesystem>
#include <map>
#include <opdock/opdock.hpp>

namespace od::cli {

// Each one's file, by its name.
inline std::map<std::string, std::string> installed_plugins() {
  std::map<std::string, std::string> all;
  const auto note = [](void* found, const char* name, const char* path) {
    static_cast<decltype(all)*>(found)->emplace(name, path);
  };
  check(od_each_installed_plugin(note, &all));
  return all;
}

// The word itself, unless it is no file and names one of those.
inline std::string file_of_plugin(const std::string& word) {
  std::error_code ignored;
  if (word.empty() || std::filesystem::is_regular_file(word, ignored)) return word;
  const auto all = installed_plugins();
  return all.contains(word) ? all.at(word) : word;
}

}  // namespace od::cli
