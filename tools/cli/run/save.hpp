#pragma once

#include "files/output_files.hpp"
#include "run/runner.hpp"

namespace od::cli {

// Turns results into output files, in the format that each name asks for.
class Saver {
 public:
  // Takes a name for each output slot of `last`. Checks them and `encode_attrs`; writes nothing.
  Saver(const Runner& runner, const Step& last, const std::vector<std::string>& names,
        const std::string& encode_attrs);

  void save(std::vector<Tensor> results) const;

 private:
  // With neither an array nor an encoder, the result is a file's bytes already.
  struct Format {
    bool is_array = false;
    std::optional<Step> encoder;
  };

  static Format choose_format(const Step& last, const od_arg_desc& arg, const std::string& name,
                              const std::string& encode_attrs);
  [[nodiscard]] OutputFile encode(size_t index, Tensor result) const;

  const Runner& runner_;
  std::vector<Format> formats_;
  std::vector<Destination> destinations_;
};

}  // namespace od::cli
