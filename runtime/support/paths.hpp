// Where this installation's files are, found from the library's own path so that it can be moved.
#pragma once

#include <filesystem>

namespace od::rt {

struct Paths {
  Paths();

  std::filesystem::path library;
  std::filesystem::path plugins;
  std::filesystem::path backends;
  std::filesystem::path include;
};

const Paths& paths();

}  // namespace od::rt
