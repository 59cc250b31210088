// Where this installation's files are, found from the library's own path so that it can be moved.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace od::rt {

struct Paths {
  Paths();

  std::filesystem::path library;
  std::filesystem::path plugins;
  std::filesystem::path backends;
  std::filesystem::path include;
  std::filesystem::path packages;  // Python's, where ours would lie
};

const Paths& paths();

// The entries of a variable such as PATH. To a shell an empty one means the working directory; here
// it means nothing.
std::vector<std::string> listed_in(const char* variable);

}  // namespace od::rt
