// What the image plugin's files of the kit have beyond the installed one: engines that are still
// being shaped, and each other's kernels.
#pragma once

#include <opdock/philox.h>

#include <numbers>
#include <opdock/cpp/indexer.hpp>
#include <opdock/kit.hpp>

#include "image/general.hpp"
#include "image/kernels.hpp"
#include "image/regions.hpp"
#include "kit/host/cpu_boxes.hpp"
#include "kit/host/cpu_reduce.hpp"
#include "kit/host/units.hpp"

namespace od::kit {

// The Params of boxes start with an int, their reach.
GpuEngine look_up_on_gpu, reduce_on_gpu, boxes_on_gpu, taps_on_gpu;

}  // namespace od::kit
