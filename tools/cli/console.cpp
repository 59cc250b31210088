#include "console.hpp"

#include <atomic>
#include <cstdio>

#include "files/descriptor.hpp"

namespace od::cli {
namespace {

std::atomic<bool> has_open_line{false};

// What takes the progress off the terminal.
const char* eraser(bool opens_line) { return has_open_line.exchange(opens_line) ? "\r\033[K" : ""; }

}  // namespace

void print(std::string_view text) {
  (void)std::fputs(eraser(false), stderr);
  write_all(STDOUT_FILENO, text, "standard output");
}

void report(const char* kind, const char* message) noexcept {
  (void)std::fprintf(stderr, "%sopdock: %s: %s\n", eraser(false), kind, message);
}

void Progress::show(std::string line) {
  using namespace std::chrono_literals;
  line_ = std::move(line);
  const bool is_terminal = ::isatty(STDERR_FILENO) != 0;
  const auto now = std::chrono::steady_clock::now();
  if (now - shown_ < (is_terminal ? 50ms : 2000ms)) return;
  shown_ = now;
  (void)std::fprintf(stderr, "%sopdock: %s%s", eraser(is_terminal), line_.c_str(),
                     is_terminal ? "" : "\n");
}

void Progress::finish() { report("done", line_.empty() ? "no files" : line_.c_str()); }

}  // namespace od::cli
