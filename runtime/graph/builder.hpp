// Puts a definition together, and checks each part as it comes.
#pragma once

#include <unordered_set>

#include "graph/definition.hpp"

struct od_graph_builder {};

namespace od::rt {

constexpr size_t kMostNodes = 10'000;

// A refusal changes nothing. Values without a given name get one with a '#', which no input has.
class Builder : public od_graph_builder {
 public:
  od_edge add_input(const std::string& name);
  od_edge add_constant(std::shared_ptr<const Constant> constant, std::string name = {});
  void add_output(const std::string& name, od_edge value);

  std::vector<od_edge> add_node(Prepared& prepared, std::span<const od_edge> inputs,
                                int num_outputs);
  // The caller sees to it that ids and names are distinct.
  std::vector<od_edge> add_node(uint32_t id, Prepared& prepared, std::span<const od_edge> inputs,
                                std::vector<std::string> output_names);
  std::vector<od_edge> add_graph(const Definition& other, std::span<const od_edge> inputs,
                                 int num_outputs);

  [[nodiscard]] const Definition& definition() const { return made_; }

 private:
  od_edge add(Definition::Value value);
  void check_edge(od_edge edge, std::string_view subject) const;

  Definition made_;
  std::unordered_set<std::string> input_names_, output_names_;
};

// Throws unless a graph has that many inputs, or outputs.
void check_count(size_t expected, int64_t given, const char* noun);

}  // namespace od::rt
