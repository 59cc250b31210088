// NumPy's .npy files, versions 1 to 3.
#pragma once

#include <string>
#include <string_view>

#include "files/input_file.hpp"

namespace od::cli {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Reads a file that starts with kNpyMagic. Bytes after the array are left alone, as NumPy does.
Tensor read_npy(InputFile file);

// All that comes before the compact elements of such an array.
std::string npy_preamble(const Shape& shape);

}  // namespace od::cli
