#pragma once

#include "run/command.hpp"
#include "run/program.hpp"

namespace od::cli {

// Runs programs and downloads their results, and with --explain says what it did. Any thread.
class Runner {
 public:
  explicit Runner(const RunArguments& arguments)
      : fallback_(arguments.fallback),
        seed_(arguments.seed),
        preview_(arguments.preview),
        explains_(arguments.explain) {}

  struct Subject {
    std::string_view file = {};  // the one that a codec's program is for
    uint64_t first_index = 0;    // of the samples, for their random values
  };

  // Takes a tensor for each input slot, on any device, and gives one for each output slot.
  [[nodiscard]] std::vector<Tensor> run(const Program& program, const std::vector<Tensor>& inputs,
                                        const Subject& subject) const;

  // Copies only if the tensor is elsewhere. `what` names it in the explanation.
  [[nodiscard]] Tensor download(Tensor tensor, std::string_view what) const;

 private:
  int32_t fallback_;
  std::optional<uint64_t> seed_;
  int32_t preview_;
  bool explains_;
};

}  // namespace od::cli
