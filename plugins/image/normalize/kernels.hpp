#pragma once

#include "image/normalize/scaling.hpp"

namespace od::image {

// Normalizes a run of packed pixels on the CPU. Planes are `channel_step` bytes apart.
using NormalizeRun = void (*)(const Scaling& scaling, std::byte* to, int64_t channel_step,
                              const std::byte* from, int64_t pixels);

// For elements of `item` bytes.
NormalizeRun find_normalize_run(int64_t item, int64_t channels);

void normalize_cpu(Call call, Input x, Output y, State<Scaling> scaling);
void normalize_cuda(Call call, State<Scaling> scaling);
void normalize_vulkan(Call call, State<Scaling> scaling);

}  // namespace od::image
