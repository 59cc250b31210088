#pragma once

#include <mutex>

#include "files/input_file.hpp"
#include "run/runner.hpp"

namespace od::cli {

// The whole file, as uint8.
Tensor read_bytes(InputFile file);

// Turns input files into tensors on the CPU, by their content. Any thread.
class Reader {
 public:
  // Checks `decode_attrs`, and reads nothing. Without any, images keep 16 bits if the outputs can
  // hold them and the program only moves pixels.
  Reader(const Runner& runner, const Program& program, const std::string& decode_attrs,
         bool are_outputs_deep);

  // Takes a name for each input slot, and runs the program. A failure names its files.
  std::vector<Tensor> run(const std::vector<std::string>& names, uint64_t first_index = 0);

  // Whether its images keep their depth and their alpha.
  [[nodiscard]] bool keeps_all() const { return keeps_all_; }

 private:
  struct File {
    Tensor content;
    bool is_image;  // that is yet to be decoded
  };

  static File read(const std::string& name, const Slot& slot);
  [[nodiscard]] std::vector<Tensor> run_on(const std::vector<File>& files,
                                           const std::vector<std::string>& names,
                                           const Program& decoding, uint64_t first_index) const;
  const Program& decoder();

  const Runner& runner_;
  const Program& program_;
  const bool may_keep_depth_;
  bool keeps_all_ = false;
  std::mutex mutex_;
  std::optional<Program> decoder_;  // made when needed: arrays do without the codec plugin
};

}  // namespace od::cli
