// The CPU's engine that looks bytes up.
#pragma once

#include "opdock/kit/detail/cpu_maps.hpp"

namespace od::kit {

// For each channel, what each level becomes.
using Tables = std::array<std::array<uint8_t, 256>, 4>;

// Its Params are Tables. With `kKeepsAlpha`, alpha's table must change nothing.
template <bool kKeepsAlpha>
void look_up_run(const Run& run);

}  // namespace od::kit
