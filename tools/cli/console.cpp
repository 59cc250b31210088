#include "console.hpp"

#include <cstdio>

#include "files/descriptor.hpp"

namespace od::cli {

void print(std::string_view text) { write_all(STDOUT_FILENO, text, "standard output"); }

void report(const char* kind, const char* message) noexcept {
  (void)std::fprintf(stderr, "opdock: %s: %s\n", kind, message);
}

}  // namespace od::cli
