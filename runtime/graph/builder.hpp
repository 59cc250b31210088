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
  std::vector<od_edge> add_graph(const Definition& other, std::span<const od_edge> inputs,
                                 int num_outputs);

  // What is added next belongs to the switch's first branch, and after each end to the next. The
  // last end gives the switch's results, and the others give none.
  void begin_switch(od_edge index, int branches);
  std::vector<od_edge> end_branch(std::span<const od_edge> results);

  // For a reader of files, which sees to it that ids and names are distinct.
  void enter(Branch branch);
  std::vector<od_edge> add_node(uint32_t id, Prepared& prepared, std::span<const od_edge> inputs,
                                std::vector<std::string> output_names);
  od_edge add_split(uint32_t id, od_edge index, int64_t branches, std::string name);
  od_edge add_merge(uint32_t id, od_edge split, std::span<const od_edge> values, std::string name);

  // Throws while a switch is open.
  [[nodiscard]] const Definition& definition() const;

 private:
  od_edge add(Definition::Value value);
  od_edge add_joint(Definition::Node node, Definition::Value output);
  std::vector<od_edge> add_like(const Definition& other, const Definition::Node& node,
                                std::span<const od_edge> inputs);
  [[nodiscard]] uint32_t next_id() const { return static_cast<uint32_t>(made_.nodes.size()); }
  void check_known(od_edge edge, std::string_view subject) const;
  void check_edge(od_edge edge, std::string_view subject, Branch reader) const;
  void check_result(od_edge edge, std::string_view subject, Branch of) const;
  [[nodiscard]] int branches_of(od_edge split) const;

  Definition made_;
  Branch branch_;
  std::vector<std::vector<std::vector<od_edge>>> open_;  // for each switch, its branches' results
  std::unordered_set<std::string> input_names_, output_names_;
};

// Throws unless a graph has that many inputs, or outputs.
void check_count(size_t expected, int64_t given, const char* noun);

}  // namespace od::rt
