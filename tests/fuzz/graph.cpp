// A graph file that opens can be planned, and saves as text that opens and saves the same again.
#include <opdock/graph.hpp>

#include "target.hpp"

void fuzz::test(std::string_view input) {
  const od::Graph graph = od::Graph::from_json(input);
  (void)graph.explain();
  const std::string_view saved = graph.json();
  try {
    require(od::Graph::from_json(saved).json() == saved, "a saved graph stays the same");
  } catch (const od::Error& error) {
    require(false, error.what());
  }
}
