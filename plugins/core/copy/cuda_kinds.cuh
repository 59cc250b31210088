// The CUDA kernels for the kinds of a CopyPlan.
#pragma once

#include "common/copy/plan.hpp"
#include "opdock/kit/cuda.cuh"

namespace od::core {

// kRuns, kSplit and kMerge.
void copy_planes(Call call, const CopyPlan& plan);
// kTiles. False, with nothing queued, for a unit that it has no kernel for.
bool copy_tiles(Call call, const CopyPlan& plan);

}  // namespace od::core
