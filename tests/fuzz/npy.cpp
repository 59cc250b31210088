// A .npy file after its magic. One that opens can be read whole, and is the same once rewritten.
#include "files/npy.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "target.hpp"

namespace {

od::Tensor read_compact(const std::string& content) {
  static const int file = memfd_create("npy", 0);
  fuzz::require(
      ftruncate(file, 0) == 0 && pwrite(file, content.data(), content.size(), 0) == ssize(content),
      "the input can be written");
  return od::Tensor::copy_of(
      od::cli::read_npy(od::cli::InputFile(od::text("/proc/self/fd/", file))));
}

std::string content_of(const od::Tensor& array) {
  return od::text(od::cli::npy_preamble(od::Shape(array)),
                  std::string_view(array.data<char>(), array.bytes()));
}

}  // namespace

void fuzz::test(std::string_view input) {
  const std::string rewritten = content_of(read_compact(od::text(od::cli::kNpyMagic, input)));
  require(content_of(read_compact(rewritten)) == rewritten, "a rewritten array stays the same");
}
