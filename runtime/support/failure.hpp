// Errors inside the runtime, and how they leave it. Code throws od::Error for a simple cause.
#pragma once

#include <exception>
#include <memory>
#include <opdock/cpp/error.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace od::rt {

struct Cause {
  od_status code = OD_ERROR_FAILED;
  int64_t sample = OD_NO_SAMPLE;
  std::string message;
  std::string payload_type = {};
  std::shared_ptr<void> payload = {};
  bool is_of_batch = false;  // the sample may only differ from the others
};

// One or more causes: a batch can fail in several samples.
class Failure : public std::exception {
 public:
  explicit Failure(std::vector<Cause> causes) : causes_(std::move(causes)) {}

  // The exception that is being handled.
  static Failure current();

  [[nodiscard]] const char* what() const noexcept override {
    return causes_.front().message.c_str();
  }
  [[nodiscard]] std::vector<Cause>& causes() { return causes_; }

  // Puts `subject` in front of each message, and the sample too if `name_samples`.
  Failure about(std::string_view subject, bool name_samples = false) &&;

 private:
  std::vector<Cause> causes_;
};

// Makes the exception that is being handled the thread's last error, and returns its code.
od_status record_current_error() noexcept;
const od_error* last_error() noexcept;
void clear_last_error() noexcept;

// The boundary of every function that C code calls.
template <class Body>
od_status boundary(const Body& body) noexcept {
  try {
    body();
    return OD_OK;
  } catch (...) {
    return record_current_error();
  }
}

// Dereferences a pointer that C code passed.
template <class T>
T& need(T* pointer, const char* name) {
  if (pointer == nullptr) fail(OD_ERROR_VALUE, "argument '", name, "' is NULL");
  return *pointer;
}

}  // namespace od::rt
