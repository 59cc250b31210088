// libpng, with its errors sent to an Escape and nothing printed.
#pragma once

#include <png.h>

#include "codec/escape.hpp"

namespace od::codec {

// The error pointer is the Escape.
[[noreturn]] inline void on_png_error(png_structp png, png_const_charp message) {
  static_cast<Escape*>(png_get_error_ptr(png))->jump(message);
}

inline void on_png_warning(png_structp /*png*/, png_const_charp /*message*/) {}

}  // namespace od::codec
