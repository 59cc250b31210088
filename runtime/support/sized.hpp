// Reads and writes the ABI's size-prefixed structs, whichever version the other side knows.
#pragma once

#include <algorithm>
#include <cstring>
#include <opdock/cpp/error.hpp>

namespace od::rt {

constexpr size_t kLargestStruct = 4096;

inline void check_size(size_t size, const char* type) {
  if (size <= sizeof(size_t) || size > kLargestStruct) {
    fail(OD_ERROR_VALUE, "an ", type, " has size ", size, "; set its `size` to sizeof(", type, ")");
  }
}

// Fields that the writer does not have read as zero.
template <class Struct>
Struct read_sized(const Struct& from, const char* type) {
  if (from.size == sizeof(Struct)) return from;
  check_size(from.size, type);
  Struct value{};
  std::memcpy(&value, &from, std::min(from.size, sizeof(Struct)));
  value.size = sizeof(Struct);
  return value;
}

template <class Struct>
void write_sized(Struct& to, Struct value, const char* type) {
  check_size(to.size, type);
  value.size = to.size;
  std::memcpy(&to, &value, std::min(to.size, sizeof(Struct)));
}

}  // namespace od::rt
