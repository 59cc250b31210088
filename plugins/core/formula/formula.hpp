// Arithmetic on a few numbers in float64, from text. docs/operators.md has the language.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace od::core {

class Formula {
 public:
  // Throws, with the place, unless the text is a formula.
  explicit Formula(std::string_view text);

  // A number from outside: element `index` of input `source`, or of one of these.
  static constexpr int kShape = -1, kCounter = -2, kRank = -3;
  struct Argument {
    int source, index;  // the index is -1 for an input that must be a single number
    int slot;
  };

  [[nodiscard]] std::span<const Argument> arguments() const { return arguments_; }
  [[nodiscard]] std::span<const int> results() const { return results_; }

  // Make slots, put the arguments into theirs, run, and read the results from theirs.
  [[nodiscard]] std::vector<double> new_slots() const { return constants_; }
  void run(std::span<double> slots) const;

 private:
  class Parser;

  // Takes the slots, and those of its operands.
  using Function = double (*)(std::span<const double>, std::span<const int>);
  struct Step {
    Function function;
    std::vector<int> operands;
    int slot;
  };

  std::vector<double> constants_;
  std::vector<Argument> arguments_;
  std::vector<Step> steps_;
  std::vector<int> results_;
};

}  // namespace od::core
