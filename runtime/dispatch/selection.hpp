// Chooses a call's device and its kernel.
#pragma once

#include "dispatch/inputs.hpp"
#include "dispatch/outputs.hpp"
#include "dispatch/plan.hpp"

namespace od::rt {

void select_device(Plan& plan, const Inputs& inputs);

// The first kernel of the call's device that takes it, or else the CPU's, as the policy allows.
void select_kernel(Plan& plan, Inputs& inputs, Outputs& outputs);

}  // namespace od::rt
