// A schedule as an od_graph_plan.
#pragma once

#include <deque>

#include "dispatch/call_report.hpp"
#include "graph/schedule.hpp"

namespace od::rt {

// It needs neither the graph nor the schedule afterwards.
class GraphReport : public od_graph_plan {
 public:
  GraphReport(const Definition& graph, const Schedule& schedule);
  GraphReport(const GraphReport&) = delete;
  GraphReport& operator=(const GraphReport&) = delete;
  ~GraphReport() = default;

  // A step may be noted for each part of a batch.
  void note_transfer(size_t step, int64_t bytes) { entries_[step].bytes += bytes; }
  void note_call(size_t step, std::unique_ptr<CallReport> call_report, std::vector<Shape> results);

 private:
  struct Entry : od_graph_step {
    std::string own_name, own_reason;
    std::unique_ptr<CallReport> call_report;
    std::vector<Shape> shapes;
    std::vector<const od_shape*> shape_list;
  };

  std::deque<Entry> entries_;
  std::vector<const od_graph_step*> list_;
  std::string lines_;
};

}  // namespace od::rt
