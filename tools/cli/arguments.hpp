#pragma once

#include <functional>
#include <string>
#include <vector>

namespace od::cli {

// What a command line asks for.
struct Invocation {
  bool uses_operators = false;  // if so, plugins are loaded before `command` runs
  std::vector<std::string> plugins;
  std::function<void()> command;
};

// Throws UsageError. Asking for help or the version is a command like any other.
Invocation parse_arguments(int argc, const char* const* argv);

}  // namespace od::cli
