// Single elements of the dtypes of OD_REAL_DTYPES, in host memory.
#pragma once

#include <cstddef>
#include <opdock/cpp/dtype.hpp>

namespace od::rt {

// Holds every value of each exactly.
using Number = long double;

inline bool is_float(DLDataType dtype) { return dtype.code == kDLFloat || dtype.code == kDLBfloat; }

Number read_number(DLDataType dtype, const std::byte* element);
// A float holds any number, rounded.
bool holds(DLDataType dtype, Number value);
// For a value that the dtype holds.
void write_number(DLDataType dtype, Number value, std::byte* element);

}  // namespace od::rt
