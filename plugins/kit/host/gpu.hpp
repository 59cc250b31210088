// How each engine divides a call among a GPU's threads. shaders/kit has the kernels.
#pragma once

#include "kit/host/launcher.hpp"

namespace od::kit {

using GpuEngine = void(Call call, const Program& program, const Recipe& recipe);

GpuEngine map_elements_on_gpu, map_pixels_on_gpu, look_up_on_gpu, reduce_on_gpu, stencil_on_gpu,
    taps_on_gpu;
// The Params of these start with an int: the box's reach, and the filter.
GpuEngine boxes_on_gpu, gather_on_gpu;

}  // namespace od::kit
