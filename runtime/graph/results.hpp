// The caller's side of a graph's outputs: the tensors that it gives, and those that it gets.
#pragma once

#include "graph/part.hpp"
#include "graph/run_state.hpp"

namespace od::rt {

class Results {
 public:
  Results(const GraphRun& run, std::span<od_tensor*> outputs) : run_(run), outputs_(outputs) {}

  // Throws unless each output is given for all samples or for none.
  void check() const;

  // The caller's tensors for a result of the last step, which can overwrite nothing that is still
  // to be read. Otherwise none.
  [[nodiscard]] std::span<od_tensor*> given_for(size_t step, int slot) const;

  // Each output is the caller's alone, so an input, a constant or a repeated one is copied.
  void publish(Part& batch) const;

 private:
  // Whether a kernel wrote it. A merge may pass an input on.
  [[nodiscard]] bool is_result(int slot) const {
    const int producer = run_.value_in(slot).producer;
    return producer >= 0 && run_.definition.nodes[producer].is_call();
  }
  [[nodiscard]] std::span<od_tensor*> row_of(size_t output) const;
  void fill_given(size_t output, const Samples& samples,
                  const std::vector<TensorPtr>& copies) const;

  const GraphRun& run_;
  const std::span<od_tensor*> outputs_;
};

}  // namespace od::rt
