// libjpeg and libpng report an error by calling a function that must not return, and an exception
// may not pass through their frames. So it jumps back to here, and becomes an exception.
#pragma once

#include <array>
#include <csetjmp>
#include <opdock/cpp/error.hpp>
#include <string_view>

namespace od::codec {

class Escape {
 public:
  Escape(od_status code, const char* prefix) : code_(code), prefix_(prefix) {}

  // Runs library calls. `body` may hold nothing with a destructor, since a jump would skip it.
  template <class Body>
  [[gnu::noinline]] void run(const Body& body) {
    if (setjmp(target_) != 0) fail(code_, prefix_, message_.data());  // NOLINT(cert-err52-cpp)
    body();
  }

  [[noreturn]] void jump(std::string_view message) {
    message_[message.copy(message_.data(), message_.size() - 1)] = '\0';
    std::longjmp(target_, 1);  // NOLINT(cert-err52-cpp)
  }

  [[noreturn]] void jump_out_of_memory() {
    code_ = OD_ERROR_MEMORY;
    prefix_ = "";
    jump("out of host memory");
  }

 private:
  od_status code_;
  const char* prefix_;
  std::jmp_buf target_{};
  std::array<char, 256> message_{};
};

}  // namespace od::codec
