// Calls the chosen kernel: once for the batch, or once a sample.
#pragma once

#include "dispatch/outputs.hpp"

namespace od::rt {

// Throws the failures of all samples together.
void execute(Plan& plan, Inputs& inputs, Outputs& outputs);

}  // namespace od::rt
