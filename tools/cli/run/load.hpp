#pragma once

#include "run/runner.hpp"

namespace od::cli {

// Turns input files into tensors on the CPU, by their content.
class Loader {
 public:
  // Checks `decode_attrs`, and reads nothing.
  Loader(const Runner& runner, const Step& first, const std::string& decode_attrs);

  // Takes a name for each input slot of the first step.
  std::vector<Tensor> load(const std::vector<std::string>& names);

 private:
  Tensor load_one(const std::string& name, const od_arg_desc& arg);

  const Runner& runner_;
  const Step& first_;
  std::optional<Step> decoder_;  // made when needed: arrays do without the codec plugin
};

}  // namespace od::cli
