// libpng, with its errors sent to an Escape and nothing printed.
#pragma once

#include <png.h>

#include <cstdlib>

#include "codec/escape.hpp"

namespace od::codec {

// Calls png_create_read_struct_2 or its twin for writing. Null without memory.
inline png_structp create_png(decltype(png_create_read_struct_2)* create, Escape& escape) {
  const auto stop = [](png_structp png, png_const_charp message) {
    static_cast<Escape*>(png_get_error_ptr(png))->jump(message);
  };
  const auto ignore = [](png_structp, png_const_charp) {};
  const auto allocate = [](png_structp png, png_alloc_size_t bytes) {
    void* memory = std::malloc(bytes);
    if (memory == nullptr) static_cast<Escape*>(png_get_mem_ptr(png))->note_out_of_memory();
    return memory;
  };
  return create(PNG_LIBPNG_VER_STRING, &escape, stop, ignore, &escape, allocate,
                [](png_structp, void* memory) { std::free(memory); });
}

}  // namespace od::codec
