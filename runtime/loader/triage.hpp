// Finds truncated JPEGs as they are read, for a loader that skips bad files. Their substitutes then
// run with the rest of the batch, which spares a GPU a second round of decoding.
//
// It changes no result: a file that it passes is still judged by the graph, and one that it refuses
// has the error that the graph would have given.
#pragma once

#include <atomic>

#include "graph/graph.hpp"
#include "loader/sample.hpp"

namespace od::rt {

class Triage {
 public:
  // With null, it examines nothing.
  explicit Triage(const Graph* graph);

  // Sets the problem of a sample that has been read. Any thread.
  void examine(Sample& sample);

 private:
  const Definition::Node* decoder_ = nullptr;  // which every sample reaches
  size_t field_ = 0;
  // A file may decode without an end marker. A dataset of such files is not all decoded twice.
  std::atomic<int> false_alarms_left_{64};
};

}  // namespace od::rt
