// File descriptors. Each `name` is the one that an error gives.
#pragma once

#include <unistd.h>

#include <string>
#include <string_view>
#include <utility>

#include "failure.hpp"

namespace od::cli {

class Descriptor {
 public:
  explicit Descriptor(int owned = -1) : number_(owned) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }

  // Some file systems report a failed write only now.
  void finish_writing(const std::string& name) {
    if (::close(std::exchange(number_, -1)) != 0 && errno != EINTR) fail_io("write", name);
  }

 private:
  int number_;
};

inline void write_all(int descriptor, std::string_view bytes, const std::string& name) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_io("write", name);
    if (written > 0) bytes.remove_prefix(static_cast<size_t>(written));
  }
}

}  // namespace od::cli
