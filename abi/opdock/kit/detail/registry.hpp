// The operators that the kit's files have entered, as the library was loaded.
#pragma once

#include <opdock/plugin.hpp>
#include <utility>

namespace od::kit {

class Registration {
 public:
  explicit Registration(std::vector<Op> (*make)()) noexcept
      : make_(make), next_(std::exchange(first(), this)) {}

  static std::vector<Op> all_and(std::vector<Op> ops) {
    for (const Registration* each = first(); each != nullptr; each = each->next_)
      std::ranges::move(each->make_(), std::back_inserter(ops));
    return ops;
  }

 private:
  static const Registration*& first() noexcept {
    static constinit const Registration* latest = nullptr;
    return latest;
  }

  std::vector<Op> (*make_)();
  const Registration* next_;
};

}  // namespace od::kit
