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
    if (setjmp(target_) != 0) {  // NOLINT(cert-err52-cpp)
      if (is_out_of_memory_) fail(OD_ERROR_MEMORY, "out of host memory");
      fail(code_, prefix_, message_.data());
    }
    body();
  }

  // Runs what may run out of memory from inside a library's callback, where nothing may be thrown.
  template <class Body>
  void allocate(const Body& body) {
    try {
      body();
      return;
    } catch (const std::bad_alloc&) {  // a jump may not leave a handler
      note_out_of_memory();
    }
    jump("");
  }

  // Makes that the cause of the next jump, whatever the library says.
  void note_out_of_memory() { is_out_of_memory_ = true; }

  [[noreturn]] void jump(std::string_view message) {
    message_[message.copy(message_.data(), message_.size() - 1)] = '\0';
    std::longjmp(target_, 1);  // NOLINT(cert-err52-cpp)
  }

 private:
  od_status code_;
  const char* prefix_;
  bool is_out_of_memory_ = false;
  std::jmp_buf target_{};
  std::array<char, 256> message_{};
};

}  // namespace od::codec
