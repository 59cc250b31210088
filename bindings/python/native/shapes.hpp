// Shapes without elements: opdock.Spec, and an operator's shape rule.
#pragma once

#include "support.hpp"

namespace od::py {

Shape shape_from(nb::handle spec);

// `inputs` has a Spec or None for each sample of each input, laid out as od_infer takes them. The
// result has the parts of a Spec for each sample of each output, or None where they are unknown.
nb::list infer(od_prepared* prepared, const nb::list& inputs, int64_t batch_size,
               int32_t num_outputs);

}  // namespace od::py
