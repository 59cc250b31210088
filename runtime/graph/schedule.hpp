// The steps of a run: nodes, the transfers between them, and when each value ends.
#pragma once

#include "graph/placement.hpp"

namespace od::rt {

struct Schedule {
  Schedule(const Definition& graph, RunDevices of);

  // A value on one device. Calls copy constants at each use, so they have only the host's.
  struct Slot {
    od_edge value;
    Device* device;
    size_t last_step = SIZE_MAX;  // that needs it; this for inputs, constants and outputs
  };
  static constexpr int kNone = -1;

  struct Step {
    int node;  // its index; kNone for a transfer, which has one input and one output
    NodePlacement placement;
    std::vector<int> inputs, outputs;
    Branch branch = {};           // whose samples it runs on. Its slots are null for the others
    std::string purpose = {};     // of a transfer
    std::vector<int> ended = {};  // the slots that no later step needs
    bool needs_whole_batch = false;
  };

  RunDevices devices;
  std::vector<Slot> slots;  // first each value where it arises, at its own index
  std::vector<Step> steps;
  std::vector<int> outputs;
};

}  // namespace od::rt
