#include "loader/tar/patterns.hpp"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <opdock/cpp/error.hpp>
#include <optional>
#include <span>

namespace od::rt::tar {
namespace {

constexpr int64_t kMostPaths = 1'000'000, kMostBytes = 128 << 20;

[[noreturn]] void refuse_count() {
  fail(OD_ERROR_VALUE, "the pattern stands for over a million paths, or 128 MiB of them");
}

std::optional<uint32_t> number_in(std::string_view digits) {
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  return error == std::errc() && end == digits.end() ? std::optional(value) : std::nullopt;
}

// Of what lies between a pair of braces. A leading zero gives all numbers one width.
std::vector<std::string> choices_in(std::string_view inside) {
  std::vector<std::string> choices;
  const size_t dots = std::min(inside.find(".."), inside.size());
  const std::string_view from = inside.substr(0, dots);
  const std::string_view to = inside.substr(std::min(dots + 2, inside.size()));
  if (const auto first = number_in(from), last = number_in(to); first && last) {
    const auto pads = [](std::string_view end) { return end.size() > 1 && end[0] == '0'; };
    const size_t width = pads(from) || pads(to) ? std::max(from.size(), to.size()) : 0;
    const int64_t step = *first <= *last ? 1 : -1, count = (int64_t{*last} - *first) * step + 1;
    if (count > kMostPaths || count * static_cast<int64_t>(width) > kMostBytes) refuse_count();
    for (int64_t at = 0; at < count; ++at) {
      std::string& digits = choices.emplace_back(std::to_string(*first + at * step));
      digits.insert(0, width - std::min(width, digits.size()), '0');
    }
    return choices;
  }
  for (size_t at = 0, end = 0; at <= inside.size(); at = end + 1) {
    end = std::min(inside.find(',', at), inside.size());
    choices.emplace_back(inside.substr(at, end - at));
  }
  if (choices.size() == 1) choices[0] = text("{", inside, "}");
  return choices;
}

}  // namespace

std::vector<std::string> expand_braces(const std::string& pattern) {
  std::vector<std::string> paths{""};
  std::string_view rest = pattern;
  int64_t bytes = 0;
  while (!rest.empty()) {
    const size_t close = rest.find('}'), open = rest.substr(0, close).rfind('{');
    const bool has_pair = close != std::string_view::npos && open != std::string_view::npos;
    const std::string_view plain = rest.substr(0, has_pair ? open : std::max(close, close + 1));
    const auto choices = has_pair ? choices_in(rest.substr(open + 1, close - open - 1))
                                  : std::vector<std::string>(1);
    if (std::ssize(paths) * std::ssize(choices) > kMostPaths) refuse_count();
    std::vector<std::string> longer;
    for (const std::string& path : paths) {
      for (const std::string& choice : choices) {
        bytes += std::ssize(longer.emplace_back(path).append(plain).append(choice));
        if (bytes > kMostBytes) refuse_count();
      }
    }
    paths = std::move(longer);
    rest.remove_prefix(has_pair ? close + 1 : plain.size());
  }
  return paths;
}

std::vector<std::string> find_paths(const std::string& pattern) {
  if (::access(pattern.c_str(), F_OK) == 0) return {pattern};
  std::vector<std::string> paths;
  for (std::string& path : expand_braces(pattern)) {
    if (path.find_first_of("*?") == std::string::npos) {
      paths.push_back(std::move(path));
      continue;
    }
    glob_t found{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, ::globfree);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): only with GLOB_TILDE.
    const int status = ::glob(path.c_str(), GLOB_NOSORT, nullptr, &found);
    if (status == GLOB_NOSPACE) throw std::bad_alloc();
    if (status != 0) fail(OD_ERROR_NOT_FOUND, "no file matches ", path);
    const auto first = paths.insert(paths.end(), found.gl_pathv, found.gl_pathv + found.gl_pathc);
    std::sort(first, paths.end());
  }
  return paths;
}

}  // namespace od::rt::tar
