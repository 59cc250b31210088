// Runs a graph. Large samples go through the nodes in parts, so that memory follows the outputs.
#pragma once

#include "graph/run_state.hpp"

namespace od::rt {

// Gives a run its samples. A loader reads its files as they are needed, and replaces bad ones.
class GraphInputs {
 public:
  // Readies some samples from `begin` on, and returns the end of those.
  virtual int64_t open(int64_t begin) = 0;
  [[nodiscard]] virtual const od_tensor* at(size_t input, int64_t sample) const = 0;
  // The run has finished with the first input of those samples.
  virtual void release_first(int64_t /*begin*/, int64_t /*end*/) {}

  [[nodiscard]] virtual bool replaces() const { return false; }
  // Puts another sample in the place of each that failed, and its index in the run's key; or
  // throws.
  virtual void replace(std::vector<Cause>& /*causes*/) {}

 protected:
  ~GraphInputs() = default;
};

// od_graph_run.
void run_graph(const Graph& graph, int64_t batch_size, std::span<const od_tensor* const> inputs,
               std::span<od_tensor*> outputs, const od_graph_options& options);

void run_graph(const Graph& graph, int64_t batch_size, GraphInputs& inputs,
               std::span<od_tensor*> outputs, const od_graph_options& options,
               const GraphContext& context);

}  // namespace od::rt
