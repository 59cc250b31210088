// One named section of a 64-bit ELF file. It is not loaded with the code, and `strip` keeps it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace od::cli {

// Both throw an od::Error for anything but a whole file of that kind.
std::optional<std::string_view> read_section(std::string_view file, std::string_view name);
std::string with_section(std::string_view file, std::string_view name, std::string_view contents);

}  // namespace od::cli
