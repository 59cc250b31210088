// The tool's standard output and standard error.
#pragma once

#include <string_view>

namespace od::cli {

// Writes at once, and throws if standard output does not take all of it.
void print(std::string_view text);

// Writes "opdock: <kind>: <message>" to standard error as one line. Any thread.
void report(const char* kind, const char* message) noexcept;

}  // namespace od::cli
