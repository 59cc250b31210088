// The `shape` of an output's descriptor. descriptor.h has the language.
#pragma once

#include <opdock/descriptor.h>

#include <functional>
#include <opdock/cpp/view.hpp>

namespace od::rt {

// The shape of the input at that index.
using ShapeOfInput = std::function<Dims(int)>;

// Throws unless it is well formed, and names only what it may.
void check_formula(const od_op_desc& op, const char* formula);

// Appends its extents. Throws where it asks for an axis that is missing, or has no value.
void apply_formula(const od_op_desc& op, const char* formula, const ShapeOfInput& input,
                   const od_value* const* attrs, Shape& shape);

}  // namespace od::rt
