// What every file of the kit has before it, as C++ or CUDA. dialect.glsl is GLSL's.
#pragma once

#include "opdock/kit/detail/language.hpp"

namespace od::kit {

#include "opdock/kit/detail/arithmetic.kit"
#include "opdock/kit/detail/job.kit"
#include "opdock/kit/detail/neighbours.kit"
#include "opdock/kit/detail/summary.kit"
// It needs the constants above.
#include "opdock/kit/filters.kit"

// Chooses one of an operator's GPU kernels.
struct Variant {
  int stage, item, channels;
};

// What a CUDA kernel is given. A short table comes along, which spares a copy to the device.
struct Launch {
  static constexpr int kShortTable = 640;

  Address table;
  uint jobs, job_count;  // the first is an offset in the table
  alignas(16) uint short_table[kShortTable / 4];
};

}  // namespace od::kit
