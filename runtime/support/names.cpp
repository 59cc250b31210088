#include "support/names.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <opdock/cpp/error.hpp>
#include <utility>

namespace od::rt {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t at = 1; at <= b.size(); ++at) {
      const size_t replaced = diagonal + (lower(letter) == lower(b[at - 1]) ? 0 : 1);
      diagonal = std::exchange(row[at], std::min({replaced, row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
}

// "sobel" is as good as "image.sobel".
size_t distance(std::string_view given, std::string_view name) {
  constexpr size_t kLongest = 64;
  given = given.substr(0, kLongest);
  const std::string_view last = name.substr(name.rfind('.') + 1);
  return std::min(edit_distance(given, name), edit_distance(given, last));
}

}  // namespace

bool is_identifier(std::string_view name) {
  const auto allowed = [](char c) {
    return c == '_' || is_digit(c) || (lower(c) >= 'a' && lower(c) <= 'z');
  };
  return !name.empty() && !is_digit(name.front()) && std::ranges::all_of(name, allowed);
}

std::string lower(std::string name) {
  for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return name;
}

std::string quoted_list(const std::vector<std::string_view>& names) {
  std::string list;
  for (size_t at = 0; at < names.size(); ++at) {
    if (at > 0) list += at + 1 == names.size() ? " or " : ", ";
    list += text('\'', names[at], '\'');
  }
  return list;
}

std::string suggest(std::string_view given, std::vector<std::string_view> valid) {
  constexpr size_t kClose = 2;
  constexpr size_t kNearest = 3;
  constexpr size_t kShortList = 16;
  if (valid.empty()) return "there are none";
  const std::string all = valid.size() <= kShortList ? quoted_list(valid) : "";
  std::map<std::string_view, size_t> distances;
  for (const std::string_view name : valid) distances[name] = distance(given, name);
  const auto far = [&](std::string_view name) { return distances[name]; };
  std::ranges::stable_sort(valid, {}, far);
  valid.resize(std::min(valid.size(), kNearest));
  const size_t best = far(valid.front());
  if (best <= kClose && best < given.size()) {
    std::erase_if(valid, [&](std::string_view name) { return far(name) > best; });
    return text("did you mean ", quoted_list(valid), "?");
  }
  return all.empty() ? text("the nearest are ", quoted_list(valid)) : text("expected ", all);
}

}  // namespace od::rt
