// Runs a graph.
#pragma once

#include "dispatch/plan.hpp"
#include "graph/graph.hpp"

namespace od::rt {

// What a loader sets for a run.
struct GraphContext {
  HostCache* host_cache = nullptr;  // with null, the run has one of its own
  const std::atomic<bool>* cancelled = nullptr;
  // Empty, or receives the host's time for each node, and last for the transfers.
  std::span<double> seconds = {};
  bool names_samples = true;  // in messages
};

// od_graph_run.
void run_graph(const Graph& graph, int64_t batch_size, std::span<const od_tensor* const> inputs,
               std::span<od_tensor*> outputs, const od_graph_options& options,
               const GraphContext& context = {});

// The one device of samples that have one dtype and rank. `label` names them in a refusal.
Device& check_samples(std::span<const od_tensor* const> samples, const std::string& label);

}  // namespace od::rt
