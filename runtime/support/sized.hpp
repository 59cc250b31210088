// Reads and writes the ABI's size-prefixed structs, whichever version the other side knows.
#pragma once

#include <algorithm>
#include <cstring>
#include <opdock/cpp/error.hpp>

namespace od::rt {

constexpr size_t kLargestStruct = 4096;

inline void check_size(size_t size, const char* type) {
  if (size <= sizeof(size_t) || size > kLargestStruct || size % sizeof(size_t) != 0) {
    fail(OD_ERROR_VALUE, "an ", type, " has size ", size, "; set its `size` to sizeof(", type, ")");
  }
}

// For a description, whose newer fields may be passed over. Fields that it lacks read as zero.
template <class Struct>
Struct read_known(const Struct& from, const char* type) {
  if (from.size == sizeof(Struct)) return from;
  check_size(from.size, type);
  Struct value{};
  std::memcpy(&value, &from, std::min(from.size, sizeof(Struct)));
  value.size = sizeof(Struct);
  return value;
}

// For a request, whose newer fields must not be set: its sender would believe them heeded.
template <class Struct>
Struct read_sized(const Struct& from, const char* type) {
  const Struct value = read_known(from, type);
  for (size_t at = sizeof(Struct); at < from.size; ++at) {
    if (reinterpret_cast<const char*>(&from)[at] == 0) continue;
    fail(OD_ERROR_VERSION, "an ", type, " sets a field at byte ", at,
         ", which only a newer opdock has");
  }
  return value;
}

template <class Struct>
void write_sized(Struct& to, Struct value, const char* type) {
  check_size(to.size, type);
  value.size = to.size;
  std::memset(&to, 0, value.size);
  std::memcpy(&to, &value, std::min(value.size, sizeof(Struct)));
}

inline void check_flags(uint64_t flags, uint64_t known, const char* of) {
  if ((flags & ~known) == 0) return;
  fail(OD_ERROR_VERSION, "the flags of ", of, " include ", flags & ~known,
       ", which this opdock does not know");
}

inline od_stream read_stream(const od_stream& from) {
  const od_stream stream = read_sized(from, "od_stream");
  check_flags(stream.flags, OD_STREAM_TRANSIENT, "an od_stream");
  return stream;
}

}  // namespace od::rt
