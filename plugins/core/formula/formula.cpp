#include "core/formula/formula.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <opdock/cpp/error.hpp>

namespace od::core {
namespace {

using Slots = std::span<const double>;
using Operands = std::span<const int>;

struct Entry {
  std::string_view name;
  size_t operands;  // 0 for two or more
  double (*function)(Slots, Operands);
};

template <auto kFunction>
constexpr Entry entry(std::string_view name) {
  if constexpr (std::is_invocable_v<decltype(kFunction), double>) {
    return {name, 1, [](Slots all, Operands own) -> double { return kFunction(all[own[0]]); }};
  } else {
    return {name, 2,
            [](Slots all, Operands own) -> double { return kFunction(all[own[0]], all[own[1]]); }};
  }
}

double pick(Slots all, Operands own) {
  const double index = all[own[0]];
  if (index >= 0 && index < static_cast<double>(own.size() - 1) && index == std::floor(index))
    return all[own[1 + static_cast<size_t>(index)]];
  fail(OD_ERROR_VALUE, "pick got ", index, "; expected a whole number from 0 to ", own.size() - 2);
}

// From the loosest. Of two that start alike, the longer is first.
constexpr std::array kComparisons{
    entry<std::less_equal<double>{}>("<="), entry<std::less<double>{}>("<"),
    entry<std::greater_equal<double>{}>(">="), entry<std::greater<double>{}>(">"),
    entry<std::equal_to<double>{}>("==")};
constexpr std::array kSums{entry<std::plus<double>{}>("+"), entry<std::minus<double>{}>("-")};
constexpr std::array kProducts{entry<std::multiplies<double>{}>("*"),
                               entry<std::divides<double>{}>("/")};
constexpr std::array<std::span<const Entry>, 3> kLevels{kComparisons, kSums, kProducts};
constexpr Entry kNegation = entry<std::negate<double>{}>("-");

constexpr std::array kFunctions{
    entry<[](double x) { return std::abs(x); }>("abs"),
    entry<[](double x) { return std::floor(x); }>("floor"),
    entry<[](double x) { return std::ceil(x); }>("ceil"),
    entry<[](double x) { return std::trunc(x); }>("int"),
    entry<[](double x) { return std::nearbyint(x); }>("round"),
    entry<[](double x) { return static_cast<float>(x); }>("float32"),
    entry<[](double x) { return std::sqrt(x); }>("sqrt"),
    entry<[](double x) { return std::exp(x); }>("exp"),
    entry<[](double x) { return std::log(x); }>("log"),
    entry<[](double x) { return std::sin(x); }>("sin"),
    entry<[](double x) { return std::cos(x); }>("cos"),
    entry<[](double x) { return std::tan(x); }>("tan"),
    entry<[](double x) { return x * (std::numbers::pi / 180); }>("radians"),
    entry<[](double x, double y) { return std::min(x, y); }>("min"),
    entry<[](double x, double y) { return std::max(x, y); }>("max"),
    Entry{"pick", 0, pick}};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_of_name(char letter) {
  return is_digit(letter) || letter == '_' || ((letter | 32) >= 'a' && (letter | 32) <= 'z');
}

}  // namespace

// Each function gives the slot of what it has read.
// NOLINTBEGIN(misc-no-recursion): the depth is limited.
class Formula::Parser {
 public:
  Parser(Formula& made, std::string_view text) : made_(made), text_(text), rest_(text) {}

  void parse() {
    while (true) {
      const std::string_view start = rest_, name = word();
      if (name.empty() || takes("==") || !takes("=")) {
        rest_ = start;
        break;
      }
      const int slot = expression();
      names_[name] = slot;
      need(";");
    }
    made_.results_ = list();
    if (skip_spaces(); !rest_.empty()) refuse("an operator, a comma or the end");
  }

 private:
  [[noreturn]] void refuse(std::string_view expected) const {
    fail(OD_ERROR_VALUE, "attribute 'formula': at character ", text_.size() - rest_.size() + 1,
         ", expected ", expected);
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool takes(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void need(std::string_view token) {
    if (!takes(token)) refuse(text("'", token, "'"));
  }

  // Empty unless a name comes next.
  std::string_view word() {
    skip_spaces();
    if (rest_.empty() || is_digit(rest_[0])) return {};
    const std::string_view name(rest_.begin(), std::ranges::find_if_not(rest_, is_of_name));
    rest_.remove_prefix(name.size());
    return name;
  }

  template <class Number>
  Number number(const char* expected) {
    Number value{};
    skip_spaces();
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) refuse(expected);
    rest_.remove_prefix(end - rest_.data());
    return value;
  }

  int constant(double value) {
    made_.constants_.push_back(value);
    return static_cast<int>(made_.constants_.size() - 1);
  }

  int step(const Entry& entry, std::vector<int> operands) {
    return made_.steps_.emplace_back(Step{entry.function, std::move(operands), constant(0)}).slot;
  }

  int argument(int source) {
    int index = -1;
    if (source == kShape || (source >= 0 && takes("["))) {
      if (source == kShape) need("[");
      index = number<uint16_t>("an index");
      need("]");
    }
    return made_.arguments_.emplace_back(Argument{source, index, constant(0)}).slot;
  }

  std::vector<int> list() {
    std::vector<int> slots{expression()};
    while (takes(",")) slots.push_back(expression());
    return slots;
  }

  int expression(size_t level = 0) {
    if (level == kLevels.size()) return operand();
    for (int slot = expression(level + 1);;) {
      const auto found = std::ranges::find_if(kLevels[level],
                                              [this](const Entry& one) { return takes(one.name); });
      if (found == kLevels[level].end()) return slot;
      slot = step(*found, {slot, expression(level + 1)});
    }
  }

  int operand() {
    constexpr int kDeepest = 100;
    if (++depth_ > kDeepest) refuse(text("at most ", kDeepest, " levels of nesting"));
    int slot = 0;
    if (takes("-")) {
      slot = step(kNegation, {operand()});
    } else if (takes("(")) {
      slot = expression();
      need(")");
    } else if (const std::string_view name = word(); !name.empty()) {
      slot = named(name);
    } else {
      slot = constant(number<double>("a number, a name or '('"));
    }
    --depth_;
    return slot;
  }

  int named(std::string_view name) {
    if (const auto found = names_.find(name); found != names_.end()) return found->second;
    if (name == "shape") return argument(kShape);
    if (name == "rank") return argument(kRank);
    if (name == "i") return argument(kCounter);
    const auto* const function = std::ranges::find(kFunctions, name, &Entry::name);
    if (function != kFunctions.end()) {
      need("(");
      std::vector<int> operands = list();
      if (function->operands != 0 ? operands.size() != function->operands : operands.size() < 2)
        refuse(text("another number of arguments for ", name));
      need(")");
      return step(*function, std::move(operands));
    }
    rest_ = text_.substr(name.data() - text_.data());
    if (name.size() < 2 || name[0] != 'x' || !std::ranges::all_of(name.substr(1), is_digit))
      refuse(text("a name that is known, and not '", name.substr(0, 40), "'"));
    need("x");
    return argument(number<uint16_t>("an input's number"));
  }

  Formula& made_;
  const std::string_view text_;
  std::string_view rest_;
  std::map<std::string_view, int> names_;
  int depth_ = 0;
};
// NOLINTEND(misc-no-recursion)

Formula::Formula(std::string_view text) {
  constexpr size_t kLongest = 1 << 16;
  if (text.size() > kLongest)
    fail(OD_ERROR_VALUE, "attribute 'formula' is over the limit of ", kLongest, " characters");
  Parser(*this, text).parse();
}

void Formula::run(std::span<double> slots) const {
  for (const Step& step : steps_) slots[step.slot] = step.function(slots, step.operands);
}

}  // namespace od::core
