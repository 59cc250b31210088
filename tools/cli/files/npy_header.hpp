// The dictionary at the head of a .npy file, which is written as a Python literal.
#pragma once

#include <opdock/cpp/view.hpp>
#include <string>
#include <string_view>

namespace od::cli {

struct NpyHeader {
  Shape shape;
  bool fortran_order = false;
  bool is_swapped = false;  // the byte order is not this machine's
  size_t data_bytes = 0;
};

// `literal` is untrusted. Throws OD_ERROR_DATA.
NpyHeader parse_npy_header(std::string_view literal);

// For compact elements in this machine's byte order, of a dtype that npy_holds.
std::string format_npy_header(const Shape& shape);

bool npy_holds(DLDataType dtype);

}  // namespace od::cli
