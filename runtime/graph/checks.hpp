// What a run of a graph refuses before it does any work.
#pragma once

#include "graph/run_state.hpp"

namespace od::rt {

// The one device of samples that have one dtype and rank. `label` names them in a refusal.
Device& check_samples(std::span<const od_tensor* const> samples, const std::string& label);

// Of a run that has its schedule: its stream, and the fallback policy.
void check_devices(const GraphRun& run);

}  // namespace od::rt
