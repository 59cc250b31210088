// A chain of the command line, after a byte for the numbers of its files.
#include "run/chain.hpp"

#include "failure.hpp"
#include "target.hpp"

void fuzz::test(std::string_view input) {
  // An argument cannot hold a zero byte.
  if (input.empty() || input.find('\0') != std::string_view::npos) return;
  const size_t counts = static_cast<uint8_t>(input[0]);
  try {
    const od::cli::Program program =
        od::cli::plan_chain(input.substr(1), od::kCpu, {counts % 4, 1 + counts / 4 % 2});
    const std::string_view saved = program.graph.json();
    require(od::Graph::from_json(saved).json() == saved, "a chain's graph can be saved and opened");
  } catch (const od::cli::UsageError&) {  // NOLINT(bugprone-empty-catch): a refusal
  }
}
