// The values that a call's inputs give to variable attributes, sample by sample.
#pragma once

#include "dispatch/inputs.hpp"

namespace od::rt {

// Checks them, and gives each sample's list of attributes; or null if all are constants. A value
// whose tensor is not compact in host memory, as in od_infer, is OD_VALUE_NONE.
const od_value* const* const* read_variables(const Prepared& prepared, Inputs& inputs,
                                             std::pmr::memory_resource& memory);

}  // namespace od::rt
