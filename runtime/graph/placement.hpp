// Chooses each node's device.
#pragma once

#include "graph/definition.hpp"

namespace od::rt {

// All that a run's schedule depends on.
struct RunDevices {
  Device* device;
  std::vector<Device*> inputs;
  bool leaves_outputs = false;

  bool operator==(const RunDevices&) const = default;
};

struct NodePlacement {
  Device* device;
  const char* reason = "";  // for another device than the run's
  bool is_fallback = false;
};

// A node runs on the run's device if it can. One that a path joins with work on the host goes there
// too where that saves a transfer.
std::vector<NodePlacement> place_nodes(const Definition& graph, const RunDevices& devices);

}  // namespace od::rt
