// Where a loader's time goes.
#pragma once

#include <opdock/loader.h>

#include <span>

#include "graph/graph.hpp"
#include "support/counts.hpp"

namespace od::rt {

// Seconds for each stage: reading, each node, the transfers, and the wait for the device. Also
// what each node has counted.
class StageTimes {
 public:
  explicit StageTimes(const Graph* graph)
      : seconds_(3 + (graph != nullptr ? graph->definition().nodes.size() : 0)),
        counts_(seconds_.size()) {}

  double& reading() { return seconds_.front(); }
  // As GraphContext takes them.
  std::span<double> of_graph() { return std::span(seconds_).subspan(1, seconds_.size() - 2); }
  double& transfers() { return of_graph().back(); }
  double& device() { return seconds_.back(); }
  std::span<Counts> counts() { return std::span(counts_).subspan(1); }

  [[nodiscard]] const std::vector<Counts>& all_counts() const { return counts_; }
  [[nodiscard]] const std::vector<double>& all() const { return seconds_; }
  void add(const StageTimes& other);

 private:
  std::vector<double> seconds_;
  std::vector<Counts> counts_;
};

struct Totals {
  StageTimes stages;
  int64_t batches = 0, samples = 0, skipped = 0;
  double waited = 0, consuming = 0;
  double filling = 0;  // the part of `waited` that was for a pass's first batch
};

class Stats : public od_loader_stats {
 public:
  Stats(const Graph* graph, const Totals& totals);
  Stats(const Stats&) = delete;
  Stats& operator=(const Stats&) = delete;
  ~Stats() = default;

 private:
  std::vector<std::string> names_;
  std::vector<Counts> counts_;
  std::vector<od_loader_stage> stages_;
  std::vector<const od_loader_stage*> list_;
};

}  // namespace od::rt
