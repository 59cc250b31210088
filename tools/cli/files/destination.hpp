#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <string>

namespace od::cli {

// Where an output's name leads, and how to write there.
struct Destination {
  enum class Kind : uint8_t {
    kFile,           // made beside `path`, then renamed
    kStream,         // a device or FIFO: written as it is
    kStandardOutput  // "-", or any name for what standard output is open on
  };

  // Throws if it is plain already that writing would fail. Changes nothing.
  static Destination find(const std::string& name);

  std::string name;  // as the user gave it
  Kind kind;
  std::filesystem::path path;  // for a file: absolute, and with no symbolic link
  std::optional<struct stat> existing;
};

}  // namespace od::cli
