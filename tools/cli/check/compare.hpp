// Compares compact host tensors within an operator's tolerance.
#pragma once

#include <optional>

#include "cases/elements.hpp"

namespace od::cli {

struct Tolerance {
  double absolute = 0, relative = 0;  // the second is of the largest expected value
};

// The operator's own, for results of that dtype.
Tolerance tolerance_of(const od_op_desc& op, DLDataType dtype);

// As below, but `expected` may have a wider dtype, whose values overflow in `found`.
std::optional<std::string> difference(View found, View expected, Tolerance tolerance);

// "differs in 3 of 35 elements, first at [2,4]: 1.5, not 1.25". NaNs are equal to each other.
std::optional<std::string> difference(View found, View expected, const od_op_desc& op);

// The same for the elements that are `first_fill` in one tensor and `second_fill` in the other.
std::optional<std::string> untouched(View first, uint8_t first_fill, View second,
                                     uint8_t second_fill);

// The same for the elements of a bool tensor that are neither 0 nor 1.
std::optional<std::string> improper_bools(View tensor);

}  // namespace od::cli
