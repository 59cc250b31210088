#include "graph/builder.hpp"

#include "support/failure.hpp"
#include "support/names.hpp"

namespace od::rt {
namespace {

void claim(std::unordered_set<std::string>& taken, const std::string& name, const char* noun) {
  if (!is_identifier(name)) {
    fail(OD_ERROR_VALUE, "an ", noun, " is named '", name, "'; expected letters, digits and '_'");
  }
  if (!taken.insert(name).second) fail(OD_ERROR_VALUE, "two ", noun, "s are named '", name, "'");
}

void check_room(size_t nodes) {
  if (nodes > kMostNodes) fail(OD_ERROR_VALUE, "a graph has at most ", kMostNodes, " nodes");
}

}  // namespace

void check_count(size_t expected, int64_t given, const char* noun) {
  if (std::cmp_equal(expected, given)) return;
  fail(OD_ERROR_TYPE, "got ", given, " ", noun, given == 1 ? "" : "s", "; the graph has ",
       expected);
}

od_edge Builder::add(Definition::Value value) {
  made_.values.push_back(std::move(value));
  return static_cast<od_edge>(made_.values.size() - 1);
}

void Builder::check_edge(od_edge edge, std::string_view subject) const {
  if (edge == OD_NO_EDGE) fail(OD_ERROR_TYPE, subject, " is missing");
  if (edge < 0 || edge >= std::ssize(made_.values)) {
    fail(OD_ERROR_VALUE, subject, " is edge ", edge, ", which this builder did not give");
  }
}

od_edge Builder::add_input(const std::string& name) {
  claim(input_names_, name, "input");
  return made_.inputs.emplace_back(add({name}));
}

od_edge Builder::add_constant(std::shared_ptr<const Constant> constant, std::string name) {
  if (name.empty()) name = text("#", made_.values.size());
  return add({std::move(name), std::move(constant)});
}

void Builder::add_output(const std::string& name, od_edge value) {
  check_edge(value, text("output '", name, "'"));
  claim(output_names_, name, "output");
  made_.outputs.push_back({name, value});
}

std::vector<od_edge> Builder::add_node(Prepared& prepared, std::span<const od_edge> inputs,
                                       int num_outputs) {
  const auto id = static_cast<uint32_t>(made_.nodes.size());
  const Parameters& outputs = prepared.op().outputs();
  try {
    outputs.check_count(num_outputs);
    std::vector<std::string> names;
    for (int at = 0; at < num_outputs; ++at) {
      names.push_back(text(outputs[at].name, "#", id));
      if (outputs[at].is(OD_ARG_VARIADIC)) names.back() += text(".", at + 1 - outputs.size());
    }
    return add_node(id, prepared, inputs, std::move(names));
  } catch (...) {
    throw Failure::current().about(prepared.op().name());
  }
}

std::vector<od_edge> Builder::add_node(uint32_t id, Prepared& prepared,
                                       std::span<const od_edge> inputs,
                                       std::vector<std::string> output_names) {
  const Op& op = prepared.op();
  check_room(made_.nodes.size() + 1);
  op.inputs().check_count(static_cast<int>(inputs.size()));
  op.outputs().check_count(static_cast<int>(output_names.size()));
  bool takes_batch = false;
  bool takes_samples = false;
  for (int at = 0; at < std::ssize(inputs); ++at) {
    const Parameter& parameter = op.inputs()[at];
    const bool may_lack = parameter.is(OD_ARG_OPTIONAL) && !parameter.is(OD_ARG_VARIADIC);
    if (inputs[at] == OD_NO_EDGE && may_lack) continue;
    check_edge(inputs[at], op.inputs().label(at));
    const Definition::Value& value = made_.values[inputs[at]];
    if (!value.constant) (value.is_per_batch ? takes_batch : takes_samples) = true;
  }
  for (int at = op.inputs().declared(); at < op.inputs().size(); ++at) {
    const int attribute = op.inputs()[at].attribute;
    const bool is_given = at < std::ssize(inputs) && inputs[at] != OD_NO_EDGE;
    if (!is_given && prepared.blank_call().attrs[attribute]->type == OD_VALUE_NONE)
      check_absence(*op.desc().attrs[attribute]);
  }
  Definition::Node node{
      id, static_cast<int>(made_.nodes.size()), Ref(&prepared), {inputs.begin(), inputs.end()},
      {}, takes_batch && !takes_samples};
  for (int at = 0; at < std::ssize(output_names); ++at) {
    const Parameter& parameter = op.outputs()[at];
    node.outputs.push_back(
        add({std::move(output_names[at]), nullptr, static_cast<int>(made_.nodes.size()),
             parameter.is(OD_ARG_HOST), node.runs_once || parameter.is(OD_ARG_PER_BATCH)}));
  }
  return made_.nodes.emplace_back(std::move(node)).outputs;
}

std::vector<od_edge> Builder::add_graph(const Definition& other, std::span<const od_edge> inputs,
                                        int num_outputs) {
  check_count(other.inputs.size(), std::ssize(inputs), "input");
  check_count(other.outputs.size(), num_outputs, "output");
  check_room(made_.nodes.size() + other.nodes.size());
  std::vector<od_edge> ours(other.values.size());
  for (size_t at = 0; at < inputs.size(); ++at) {
    check_edge(inputs[at], text("input '", other.values[other.inputs[at]].name, "'"));
    ours[other.inputs[at]] = inputs[at];
  }
  for (size_t at = 0; at < ours.size(); ++at) {
    if (other.values[at].constant) ours[at] = add_constant(other.values[at].constant);
  }
  for (const Definition::Node& node : other.nodes) {
    std::vector<od_edge> given = node.inputs;
    for (od_edge& edge : given) edge = edge != OD_NO_EDGE ? ours[edge] : edge;
    const auto results = add_node(*node.prepared, given, static_cast<int>(node.outputs.size()));
    for (size_t at = 0; at < results.size(); ++at) ours[node.outputs[at]] = results[at];
  }
  std::vector<od_edge> outputs;
  outputs.reserve(other.outputs.size());
  for (const Definition::Output& output : other.outputs) outputs.push_back(ours[output.value]);
  return outputs;
}

}  // namespace od::rt
