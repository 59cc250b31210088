// Runs any call: checks it, chooses a kernel, and makes up for whatever that kernel lacks. Every
// rule of a call is applied from here.
#pragma once

#include "dispatch/plan.hpp"

namespace od::rt {

// od_run_batch. Its errors do not name the operator.
void run(Prepared& prepared, int64_t batch_size, const od_tensor* const* inputs, int num_inputs,
         od_tensor** outputs, int num_outputs, const od_run_options* options,
         const CallContext& context = {});

}  // namespace od::rt
