#include "graph/crops.hpp"

namespace od::rt {
namespace {

using Node = Definition::Node;
constexpr int kNone = -1;

int input_with(const Node& node, uint64_t flag) {
  for (int at = 0; node.is_call() && at < node.op().inputs().size(); ++at) {
    if (node.op().inputs()[at].is(flag)) return at;
  }
  return kNone;
}

bool is_given(const Node& node, int input) {
  return input != kNone && input < std::ssize(node.inputs) && node.inputs[input] != OD_NO_EDGE;
}

// Its box has both promises, so an earlier node can do all of its work.
bool only_crops(const Node& node) {
  const int box = input_with(node, OD_ARG_CROPS_INPUT);
  return box != kNone && box == input_with(node, OD_ARG_CROPS_OUTPUT);
}

bool has_settings(const Node& node) {
  return node.named_device() != nullptr || node.inputs.size() > 2 ||
         !node.prepared->attrs().are_defaults();
}

// Its shapes must follow from what the host has.
bool can_crop(const Definition& graph, const Node& node) {
  const int box = input_with(node, OD_ARG_CROPS_OUTPUT);
  return box != kNone && !is_given(node, box) && node.outputs.size() == 1 &&
         !graph.values[node.outputs[0]].is_per_batch && !node.op().inputs().any_follows_kernel();
}

// For each node that can take over a box, the node that has it.
std::vector<int> find_croppers(const Definition& graph) {
  std::vector<int> readers(graph.values.size());
  for (const Definition::Output& output : graph.outputs) ++readers[output.value];
  for (const Node& node : graph.nodes) {
    node.each_input([&](od_edge value, const Parameter& parameter) {
      if (!parameter.is(OD_ARG_SHAPE_ONLY)) ++readers[value];
    });
  }
  std::vector<int> croppers(graph.nodes.size(), kNone);
  for (const Node& node : graph.nodes) {
    if (!is_given(node, input_with(node, OD_ARG_CROPS_INPUT))) continue;
    if (only_crops(node) && has_settings(node)) continue;
    const int producer = graph.values[node.inputs[0]].producer;
    if (producer != kNone && readers[node.inputs[0]] == 1 &&
        graph.nodes[producer].branch == node.branch && can_crop(graph, graph.nodes[producer])) {
      croppers[producer] = node.index;
    }
  }
  return croppers;
}

}  // namespace

Definition with_early_crops(Definition graph) {
  const std::vector<int> croppers = find_croppers(graph);
  std::vector<std::optional<Node>> comes_before(graph.nodes.size());
  for (Node& node : graph.nodes) {
    if (croppers[node.index] == kNone) continue;
    Node& cropper = graph.nodes[croppers[node.index]];
    Node& maker = comes_before[cropper.index].emplace(node);
    const int box = input_with(maker, OD_ARG_CROPS_OUTPUT);
    maker.inputs.resize(std::max<size_t>(maker.inputs.size(), box + 1), OD_NO_EDGE);
    maker.inputs[box] =
        std::exchange(cropper.inputs[input_with(cropper, OD_ARG_CROPS_INPUT)], OD_NO_EDGE);
    if (only_crops(cropper)) {
      maker.outputs = std::exchange(cropper.outputs, {});
      cropper.inputs.clear();
    } else {
      maker.outputs[0] = cropper.inputs[0] = static_cast<od_edge>(graph.values.size());
      graph.values.push_back(graph.values[node.outputs[0]]);
      graph.values.back().name += ".crop";
    }
    graph.values[node.outputs[0]].is_host_side = true;
    node.finds_only_shapes = true;
  }

  std::vector<bool> is_used(graph.values.size());
  for (const Node& node : graph.nodes) {
    node.each_input([&](od_edge value, const Parameter& /*parameter*/) { is_used[value] = true; });
  }
  const auto append = [&](Node node) {
    for (const od_edge value : node.outputs)
      graph.values[value].producer = static_cast<int>(graph.nodes.size());
    graph.nodes.push_back(std::move(node));
  };
  for (Node& node : std::exchange(graph.nodes, {})) {
    if (std::optional<Node>& maker = comes_before[node.index]) {
      append(std::move(*maker));
      if (only_crops(node)) continue;
    }
    if (node.finds_only_shapes && !is_used[node.outputs[0]]) {
      graph.values[node.outputs[0]].producer = kNone;
    } else {
      append(std::move(node));
    }
  }
  return graph;
}

}  // namespace od::rt
