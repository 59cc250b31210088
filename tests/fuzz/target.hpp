// What the fuzz targets share. Each defines fuzz::test, which may refuse its input by an od::Error.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <opdock/cpp/error.hpp>
#include <string_view>

namespace fuzz {

void test(std::string_view input);

inline void require(bool holds, const char* what) {
  if (holds) return;
  (void)std::fprintf(stderr, "it does not hold that %s\n", what);
  std::abort();
}

}  // namespace fuzz
