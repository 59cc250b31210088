#pragma once

#include <opdock/opdock.hpp>
#include <string>
#include <string_view>

#include "files/descriptor.hpp"

namespace od::cli {

// A file or a pipe, read once from its start; "-" is standard input. Memory grows with the bytes
// that arrive, so a length from an untrusted header is safe to ask for.
class InputFile {
 public:
  explicit InputFile(std::string name);

  // The first `count` bytes, or all if there are fewer. They last until the next call.
  std::string_view first(size_t count);
  std::string_view all() { return first(std::string::npos); }

  // What has been read, to be changed in place.
  [[nodiscard]] std::span<char> bytes() { return bytes_; }

  // Hands what has been read to a tensor, whose elements start at `offset` and lie within it.
  Tensor into_tensor(size_t offset, const Shape& shape, bool fortran_order = false) &&;

 private:
  std::string name_;
  Descriptor file_;
  size_t known_size_ = 0;  // 0 for a pipe
  bool has_ended_ = false;
  std::string bytes_;
};

}  // namespace od::cli
