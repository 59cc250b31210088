// `opdock run`.
#pragma once

#include <opdock/options.h>

#include <optional>
#include <string>
#include <vector>

namespace od::cli {

struct RunArguments {
  std::string program;  // a chain, or the path of a graph
  std::vector<std::string> inputs, outputs;
  std::string device = "cpu";
  int32_t fallback = OD_FALLBACK_WARN;
  bool explain = false;
  int32_t threads = 0;  // 0 leaves the library's default
  std::optional<uint64_t> seed;
  int32_t preview = 0;  // the samples of a contact sheet, which is then the only output
  std::string decode, encode;
  std::optional<std::string> format, trace;
};

void run_program(const RunArguments& arguments);

}  // namespace od::cli
