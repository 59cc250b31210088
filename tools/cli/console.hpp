// The tool's standard output and standard error.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace od::cli {

// Writes at once, and throws if standard output does not take all of it.
void print(std::string_view text);

// Writes "opdock: <kind>: <message>" to standard error as one line. Any thread.
void report(const char* kind, const char* message) noexcept;

// A line on standard error that a terminal shows in one place. Elsewhere it comes now and then.
class Progress {
 public:
  void show(std::string line);
  // Leaves the last line standing.
  void finish();

 private:
  std::string line_;
  std::chrono::steady_clock::time_point shown_ = std::chrono::steady_clock::now();
};

}  // namespace od::cli
