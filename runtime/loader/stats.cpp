#include "loader/stats.hpp"

namespace od::rt {

void StageTimes::add(const StageTimes& other) {
  std::ranges::transform(seconds_, other.seconds_, seconds_.begin(), std::plus());
  for (size_t at = 0; at < counts_.size(); ++at) counts_[at].add(other.counts_[at]);
}

Stats::Stats(const Graph* graph, const Totals& totals)
    : od_loader_stats{sizeof(od_loader_stats),
                      totals.batches,
                      totals.samples,
                      totals.skipped,
                      totals.waited,
                      totals.consuming,
                      "",
                      nullptr},
      counts_(totals.stages.all_counts()) {
  names_.emplace_back("read");
  if (graph != nullptr) {
    for (const Definition::Node& node : graph->definition().nodes) names_.push_back(node.label());
  }
  names_.insert(names_.end(), {"transfer", "device"});
  for (size_t at = 0; at < names_.size(); ++at) {
    stages_.push_back(
        {sizeof(od_loader_stage), names_[at].c_str(), totals.stages.all()[at], counts_[at].list()});
  }
  for (const od_loader_stage& stage : stages_) list_.push_back(&stage);
  list_.push_back(nullptr);
  stages = list_.data();
  if (batches == 0) return;
  // No loader can have the first batch ready, so that wait counts only where it is the larger part.
  const bool keeps_up =
      totals.waited - totals.filling < totals.consuming / 10 && totals.filling < totals.consuming;
  limit = keeps_up ? "consumer" : std::ranges::max(stages_, {}, &od_loader_stage::seconds).name;
}

}  // namespace od::rt
