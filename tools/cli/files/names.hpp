// What a file's name, or its first bytes, say of its format.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace od::cli {

inline std::string lower(std::string name) {
  for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return name;
}

// From the last dot on.
inline std::string lower_suffix(const std::string& name) {
  return lower(name.substr(std::min(name.rfind('.'), name.size())));
}

constexpr size_t kLongestMagic = 12;

// As codec.encode names it; or nothing.
inline std::string_view image_format_of(std::string_view head) {
  if (head.starts_with("\x89PNG\r\n\x1A\n")) return "png";
  if (head.starts_with("RIFF") && head.size() >= 12 && head.substr(8, 4) == "WEBP") return "webp";
  return head.starts_with("\xFF\xD8\xFF") ? "jpeg" : "";
}

}  // namespace od::cli
