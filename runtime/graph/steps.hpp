// Runs one step of a schedule, a node or a transfer, on one part of a batch.
#pragma once

#include "graph/dense_outputs.hpp"
#include "graph/results.hpp"

namespace od::rt {

struct StepOutcome {
  bool has_run = false;
  // Where its results would be too large for one part: how to divide that. See even_cuts.
  std::vector<int64_t> cuts = {};
  std::vector<Cause> failed = {};  // with `has_run`, the other samples have their results
};

struct StepRequest {
  size_t step;
  size_t end;  // of the steps that the part runs by itself. What lasts beyond must exist anyway
  bool keeps_good_samples;
};

// Failures name their samples by their places in the batch.
StepOutcome run_step(const GraphRun& run, const Results& results, DenseOutputs& dense, Part& part,
                     const StepRequest& request);

}  // namespace od::rt
