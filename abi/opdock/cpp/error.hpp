// The one exception type of the C++ layers. It never crosses the C ABI.
#pragma once

#if __cplusplus <= 201703L
#error "opdock's C++ headers need C++20: compile with -std=c++20"
#endif

#include <array>
#include <charconv>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "../base.h"

namespace od {
inline namespace v1 {

class Error : public std::runtime_error {
 public:
  Error(od_status code, const std::string& message, int64_t sample = OD_NO_SAMPLE)
      : std::runtime_error(message), code_(code), sample_(sample) {}

  [[nodiscard]] od_status code() const noexcept { return code_; }
  [[nodiscard]] int64_t sample() const noexcept { return sample_; }

 private:
  od_status code_;
  int64_t sample_;
};

// Joins text and numbers, whatever the locale. Floats read back exactly.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string joined;
  [[maybe_unused]] const auto append = [&joined]<class Part>(const Part& part) {
    if constexpr (std::is_same_v<Part, bool>) {
      joined += part ? "true" : "false";
    } else if constexpr (std::is_arithmetic_v<Part> && !std::is_same_v<Part, char>) {
      std::array<char, 32> digits{};
      const char* end = std::to_chars(digits.data(), &digits.back(), part).ptr;
      joined.append(digits.data(), static_cast<size_t>(end - digits.data()));
    } else {
      joined += part;
    }
  };
  (append(parts), ...);
  return joined;
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(od_status code, const Parts&... parts) {
  throw Error(code, text(parts...));
}

// A zeroed struct of the C ABI with its size set.
template <class Struct>
constexpr Struct sized() {
  Struct value{};
  value.size = sizeof(Struct);
  return value;
}

// The items of a list that ends with NULL, for a range-based for.
template <class Item>
class Items {
 public:
  explicit Items(const Item* const* list) : list_(list) {
    while (list != nullptr && list[size_] != nullptr) ++size_;
  }
  [[nodiscard]] const Item* const* begin() const { return list_; }
  [[nodiscard]] const Item* const* end() const { return list_ + size_; }
  [[nodiscard]] size_t size() const { return size_; }

 private:
  const Item* const* list_;
  size_t size_ = 0;
};

}  // namespace v1
}  // namespace od
