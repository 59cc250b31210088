// `opdock new`.
#pragma once

#include <string>

namespace od::cli {

struct NewArguments {
  std::string folder;
  std::string language = "cpp";
  bool cuda = false;
  bool vulkan = false;
  bool wheel = false;
};

// The folder appears whole or not at all.
void make_project(const NewArguments& arguments);

}  // namespace od::cli
