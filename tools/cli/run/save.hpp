#pragma once

#include <map>
#include <mutex>

#include "files/output_files.hpp"
#include "run/runner.hpp"

namespace od::cli {

// Whether the name ends in .png, .jpg, .jpeg, .webp or .npy.
bool tells_format(const std::string& name);

// Turns results into the content of output files. Any thread.
class Encoder {
 public:
  Encoder(const Runner& runner, const Program& program, std::string encode_attrs)
      : runner_(runner), program_(program), attrs_(std::move(encode_attrs)) {}

  // Throws UsageError unless these names, one for each output slot, and the attributes will do.
  void check(const std::vector<std::string>& names);

  // ".png", ".jpg" or ".npy": a format that holds the result as it is.
  static std::string suffix_for(const Slot& slot, View result);

  // In the format that the name asks for. Its destination is left to the caller.
  [[nodiscard]] OutputFile encode(const Slot& slot, const std::string& name, Tensor result);

 private:
  const Program& encoder_for(std::string_view format);

  const Runner& runner_;
  const Program& program_;
  const std::string attrs_;
  std::mutex mutex_;
  std::map<std::string_view, Program> encoders_;
};

}  // namespace od::cli
