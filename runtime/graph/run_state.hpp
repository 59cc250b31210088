// What the steps of one run of a graph share.
#pragma once

#include "graph/graph.hpp"
#include "graph/report.hpp"
#include "support/failure.hpp"

namespace od::rt {

// What a loader sets for a run.
struct GraphContext {
  static constexpr int64_t kMostPartBytes = int64_t{320} << 20;

  HostCache* host_cache = nullptr;  // with null, the run has one of its own
  const std::atomic<bool>* cancelled = nullptr;
  // Empty, or receives the host's time for each node, and last for the transfers.
  std::span<double> seconds = {};
  std::span<Counts> counts = {};  // empty, or for each node
  bool names_samples = true;      // in messages
  // The most that one step's passing results take, unless they are one sample's.
  int64_t part_bytes = kMostPartBytes;
  bool waits_for_parts = false;  // so that the next part reuses the memory that uploads one
};

struct GraphRun {
  // Gives each cause the sample's place in the batch for that in the part, and `subject`.
  [[nodiscard]] Failure about(std::string_view subject, std::span<const int64_t> members,
                              Failure failure) const {
    for (Cause& cause : failure.causes()) {
      if (cause.sample != OD_NO_SAMPLE) cause.sample = members[cause.sample];
    }
    return std::move(failure).about(subject, context.names_samples && batch_size > 1);
  }

  [[nodiscard]] const Definition::Value& value_in(int slot) const {
    return definition.values[schedule->slots[slot].value];
  }

  const Graph& graph;
  const Definition& definition;
  const int64_t batch_size;
  const od_graph_options options;  // with its fallback policy resolved
  const GraphContext& context;
  Queues& queues;
  const Schedule* schedule = nullptr;
  std::unique_ptr<GraphReport> report = nullptr;  // only if the caller asked for one
};

}  // namespace od::rt
