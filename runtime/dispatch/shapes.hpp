// The shapes of a call's outputs, as far as they follow from its inputs.
#pragma once

#include "dispatch/inputs.hpp"

namespace od::rt {

// Reads the variable attributes, and runs `like` and the shape rule. Inputs that set a shape must
// be on the host, and compact.
Table<Shape> infer_shapes(Prepared& prepared, Inputs& inputs, int num_outputs,
                          std::pmr::memory_resource& memory);

// od_infer.
void infer(Prepared& prepared, int64_t batch_size, const od_tensor* const* tensors, int num_inputs,
           od_shape* const* results, int num_outputs);

}  // namespace od::rt
