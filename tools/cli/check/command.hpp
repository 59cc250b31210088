// `opdock check`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "check/verdict.hpp"

namespace od::cli {

constexpr double kUsualTimeout = 10;

struct CheckArguments {
  std::vector<std::string> files;  // to check; with none, every loaded plugin is
  std::vector<std::string> also_loaded;
  std::vector<std::string> ops, devices;
  uint64_t seed = 0;
  double timeout = kUsualTimeout;
  bool json = false;
  std::optional<std::string> junit, reference;
  bool allows_unchecked = false;
  // One case to replay.
  std::optional<std::string> inputs;
  std::string attrs;
  Test test = Test::kPlain;
};

// No plugin is loaded into this process.
void run_check(const CheckArguments& arguments);

}  // namespace od::cli
