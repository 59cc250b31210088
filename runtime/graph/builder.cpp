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

void Builder::check_known(od_edge edge, std::string_view subject) const {
  if (edge == OD_NO_EDGE) fail(OD_ERROR_TYPE, subject, " is missing");
  if (edge < 0 || edge >= std::ssize(made_.values)) {
    fail(OD_ERROR_VALUE, subject, " is edge ", edge, ", which this builder did not give");
  }
}

void Builder::check_edge(od_edge edge, std::string_view subject, Branch reader) const {
  check_known(edge, subject);
  const Definition::Value& value = made_.values[edge];
  if (value.branches != 0) fail(OD_ERROR_VALUE, subject, " is a switch, which only a merge takes");
  if (made_.is_within(reader, value.branch)) return;
  fail(OD_ERROR_VALUE, subject, " was made in a branch of a switch, so only some samples have it; ",
       "return it from each branch");
}

void Builder::check_result(od_edge edge, std::string_view subject, Branch of) const {
  check_edge(edge, subject, of);
  if (made_.values[edge].is_per_batch)
    fail(OD_ERROR_VALUE, subject, " is one tensor for the whole batch; expected one for a sample");
}

int Builder::branches_of(od_edge split) const {
  check_known(split, "the switch");
  const Definition::Value& value = made_.values[split];
  if (value.branches == 0) fail(OD_ERROR_VALUE, "'", value.name, "' is not a switch");
  return value.branches;
}

const Definition& Builder::definition() const {
  if (!open_.empty()) fail(OD_ERROR_VALUE, "a switch has branches that have not been ended");
  return made_;
}

void Builder::enter(Branch branch) {
  if (branch && (branch.number < 0 || branch.number >= branches_of(branch.split)))
    fail(OD_ERROR_VALUE, "its switch has no branch ", branch.number);
  branch_ = branch;
}

od_edge Builder::add_joint(Definition::Node node, Definition::Value output) {
  check_room(made_.nodes.size() + 1);
  node.index = output.producer = static_cast<int>(made_.nodes.size());
  node.branch = output.branch;
  node.stays_on_host = output.is_host_side;
  node.outputs = {add(std::move(output))};
  return made_.nodes.emplace_back(std::move(node)).outputs[0];
}

od_edge Builder::add_split(uint32_t id, od_edge index, int64_t branches, std::string name) {
  constexpr int kDeepest = 100;
  check_edge(index, "the index", branch_);
  if (branches < 1 || std::cmp_greater(branches, kMostNodes))
    fail(OD_ERROR_VALUE, "it has ", branches, " branches; expected 1 to ", kMostNodes);
  int depth = 0;
  for (Branch outer = branch_; outer; outer = made_.values[outer.split].branch) ++depth;
  if (depth == kDeepest) fail(OD_ERROR_VALUE, "switches nest at most ", kDeepest, " deep");
  return add_joint({id, 0, {}, {index}, {}, false, {}, Definition::Node::Kind::kSplit},
                   {.name = std::move(name),
                    .is_host_side = true,
                    .branch = branch_,
                    .branches = static_cast<int>(branches)});
}

od_edge Builder::add_merge(uint32_t id, od_edge split, std::span<const od_edge> values,
                           std::string name) {
  if (const int branches = branches_of(split); branches != std::ssize(values))
    fail(OD_ERROR_VALUE, "it has ", values.size(), " values for ", branches, " branches");
  std::vector<od_edge> inputs{split};
  bool is_host_side = true;
  for (int number = 0; const od_edge edge : values) {
    check_result(edge, text("the value of branch ", number), {split, number});
    is_host_side = is_host_side && (made_.values[edge].is_host_side || made_.values[edge].constant);
    inputs.push_back(edge);
    ++number;
  }
  return add_joint({id, 0, {}, std::move(inputs), {}, false, {}, Definition::Node::Kind::kMerge},
                   {.name = std::move(name),
                    .is_host_side = is_host_side,
                    .branch = made_.values[split].branch});
}

void Builder::begin_switch(od_edge index, int branches) try {
  open_.reserve(open_.size() + 1);
  branch_ = {add_split(next_id(), index, branches, text("switch#", next_id())), 0};
  open_.emplace_back();
} catch (...) {
  throw Failure::current().about("switch");
}

std::vector<od_edge> Builder::end_branch(std::span<const od_edge> results) try {
  if (open_.empty()) fail(OD_ERROR_VALUE, "none has been begun");
  std::vector<std::vector<od_edge>>& ended = open_.back();
  if (!ended.empty() && results.size() != ended[0].size()) {
    fail(OD_ERROR_TYPE, "branch ", branch_.number, " has ", results.size(),
         results.size() == 1 ? " result" : " results", ", but the first has ", ended[0].size());
  }
  for (size_t at = 0; at < results.size(); ++at)
    check_result(results[at], text("result ", at, " of branch ", branch_.number), branch_);
  check_room(made_.nodes.size() + results.size());
  ended.emplace_back(results.begin(), results.end());
  if (++branch_.number < branches_of(branch_.split)) return {};

  std::vector<od_edge> outputs(results.size()), values(ended.size());
  for (size_t at = 0; at < outputs.size(); ++at) {
    std::ranges::transform(ended, values.begin(), [at](const auto& own) { return own[at]; });
    outputs[at] = add_merge(next_id(), branch_.split, values, text("merged#", next_id()));
  }
  branch_ = made_.values[branch_.split].branch;
  open_.pop_back();
  return outputs;
} catch (...) {
  throw Failure::current().about("switch");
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
  check_edge(value, text("output '", name, "'"), {});
  claim(output_names_, name, "output");
  made_.outputs.push_back({name, value});
}

std::vector<od_edge> Builder::add_node(Prepared& prepared, std::span<const od_edge> inputs,
                                       int num_outputs) {
  const auto id = next_id();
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
    check_edge(inputs[at], op.inputs().label(at), branch_);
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
      {}, takes_batch && !takes_samples,        branch_};
  if (branch_ && (node.runs_once || op.outputs().any(OD_ARG_PER_BATCH)))
    fail(OD_ERROR_VALUE,
         "its result is for a whole batch, so it cannot be in a branch of a switch");
  for (int at = 0; at < std::ssize(output_names); ++at) {
    const Parameter& parameter = op.outputs()[at];
    node.outputs.push_back(add({std::move(output_names[at]), nullptr,
                                static_cast<int>(made_.nodes.size()), parameter.is(OD_ARG_HOST),
                                node.runs_once || parameter.is(OD_ARG_PER_BATCH), branch_}));
  }
  return made_.nodes.emplace_back(std::move(node)).outputs;
}

std::vector<od_edge> Builder::add_like(const Definition& other, const Definition::Node& node,
                                       std::span<const od_edge> inputs) {
  if (node.is_call())
    return add_node(*node.prepared, inputs, static_cast<int>(node.outputs.size()));
  const int branches = other.values[node.outputs[0]].branches;
  return {branches != 0
              ? add_split(next_id(), inputs[0], branches, text("switch#", next_id()))
              : add_merge(next_id(), inputs[0], inputs.subspan(1), text("merged#", next_id()))};
}

std::vector<od_edge> Builder::add_graph(const Definition& other, std::span<const od_edge> inputs,
                                        int num_outputs) {
  check_count(other.inputs.size(), std::ssize(inputs), "input");
  check_count(other.outputs.size(), num_outputs, "output");
  check_room(made_.nodes.size() + other.nodes.size());
  const size_t values = made_.values.size();
  std::vector<od_edge> ours(other.values.size());
  for (size_t at = 0; at < inputs.size(); ++at) {
    check_edge(inputs[at], text("input '", other.values[other.inputs[at]].name, "'"), branch_);
    ours[other.inputs[at]] = inputs[at];
  }
  for (size_t at = 0; at < ours.size(); ++at) {
    if (other.values[at].constant) ours[at] = add_constant(other.values[at].constant);
  }
  const Branch outer = branch_;
  const size_t nodes = made_.nodes.size();
  try {
    for (const Definition::Node& node : other.nodes) {
      std::vector<od_edge> given = node.inputs;
      for (od_edge& edge : given) edge = edge != OD_NO_EDGE ? ours[edge] : edge;
      branch_ = node.branch ? Branch{ours[node.branch.split], node.branch.number} : outer;
      const std::vector<od_edge> results = add_like(other, node, given);
      for (size_t at = 0; at < results.size(); ++at) ours[node.outputs[at]] = results[at];
    }
  } catch (...) {
    branch_ = outer;
    made_.nodes.erase(made_.nodes.begin() + nodes, made_.nodes.end());
    made_.values.resize(values);
    throw;
  }
  branch_ = outer;
  std::vector<od_edge> outputs;
  outputs.reserve(other.outputs.size());
  for (const Definition::Output& output : other.outputs) outputs.push_back(ours[output.value]);
  return outputs;
}

}  // namespace od::rt
