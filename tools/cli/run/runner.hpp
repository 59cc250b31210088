#pragma once

#include "run/chain.hpp"
#include "run/command.hpp"

namespace od::cli {

// Runs steps and moves tensors between devices, and with --explain says what it did.
class Runner {
 public:
  explicit Runner(const RunArguments& arguments)
      : fallback_(arguments.fallback), seed_(arguments.seed), explains_(arguments.explain) {}

  // Takes a tensor for each input slot, on any device, and gives one for each output slot.
  // `file` is the one that a codec's step is for.
  [[nodiscard]] std::vector<Tensor> run(const Step& step, std::vector<Tensor> inputs,
                                        std::string_view file = {}) const;

  // Copies only if the tensor is elsewhere. `what` names it in the explanation.
  [[nodiscard]] Tensor move_to(DLDevice device, Tensor tensor, std::string_view what) const;

 private:
  std::vector<const od_tensor*> gather(const Step& step, std::vector<Tensor>& inputs) const;

  int32_t fallback_;
  std::optional<uint64_t> seed_;
  bool explains_;
};

}  // namespace od::cli
