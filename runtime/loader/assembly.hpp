// Turns samples that have been read into a batch.
#pragma once

#include "loader/loader.hpp"
#include "loader/substitution.hpp"

namespace od::rt {

// What the batches of a pass share.
struct PassContext {
  const Loader& loader;
  const ShardOrder& order;
  HostCache& host_cache;
  const std::atomic<bool>& cancelled;
  int64_t file_bytes;  // how much of one batch's files is held at a time
  int64_t part_bytes;  // as GraphContext has it
};

// Runs the graph, replaces bad samples if the loader skips them, and waits for the device.
std::unique_ptr<Batch> assemble(const PassContext& context, DrawnBatch draw,
                                Substitution substitution, StageTimes& times);

}  // namespace od::rt
