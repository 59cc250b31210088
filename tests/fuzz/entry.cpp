#include "target.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t bytes) {
  try {
    fuzz::test({data, bytes});
  } catch (const od::Error& error) {
    // This code stands for an exception that nobody foresaw.
    fuzz::require(error.code() != OD_ERROR_FAILED, error.what());
  }
  return 0;
}
