// The runtime's errors and log as Python's exceptions and warnings.
#pragma once

#include <atomic>

#include "support.hpp"

namespace od::py {

// For an od::Error that becomes a BufferError.
constexpr od_status kBufferError = -1;
// For one about a tensor that requires grad.
constexpr od_status kGradientError = -2;

// What is added to a function's own exception: its sample, or all that the runtime says of it.
enum class Note : uint8_t { kNone, kSample, kOrigin };

// Raises the thread's last error. One that holds a Python exception raises that.
[[noreturn]] void raise_last_error(Note note = Note::kNone);

// Sets the C++ exception that is being handled as Python's.
void set_current_error() noexcept;

// The boundary of a function that Python calls without nanobind.
template <class Result, class Body>
Result boundary(Result on_failure, const Body& body) noexcept {
  try {
    return body();
  } catch (...) {
    set_current_error();
    return on_failure;
  }
}

// Throws `error` again as an od::Error about an argument: "<predicate> (ValueError: ...)". One that
// asks Python to stop, such as KeyboardInterrupt, goes on as it is.
[[noreturn]] void explain(const nb::python_error& error, od_status code,
                          std::string_view predicate);

// The log is kept until a thread that has the GIL, and can raise, turns it into warnings.
void capture_log();
void warn_of_log();
extern std::atomic<bool> has_log;

// After each call into the runtime.
inline void check_status(od_status status, bool is_batch = false) {
  if (status != OD_OK) [[unlikely]]
    raise_last_error(is_batch ? Note::kSample : Note::kNone);
  if (has_log.load(std::memory_order_relaxed)) [[unlikely]]
    warn_of_log();
}

// Calls a function of the runtime without the GIL.
template <class Function, class... Args>
void run_released(Function function, Args... args) {
  check_status(without_gil([&] { return function(args...); }));
}

}  // namespace od::py
