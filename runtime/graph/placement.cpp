#include "graph/placement.hpp"

#include "graph/min_cut.hpp"

namespace od::rt {
namespace {

using Node = Definition::Node;

bool has_kernel(const Node& node, const Device& device) {
  return !node.is_call() ||
         std::ranges::any_of(node.op().kernels(), [&](const od_kernel_desc* kernel) {
           return kernel->device_type == device.id().device_type;
         });
}

NodePlacement first_choice(const Node& node, Device& device) {
  if (node.finds_only_shapes || node.stays_on_host) return {&host_device()};
  if (Device* named = node.named_device()) {
    return {named, named != &device ? "it names that device" : ""};
  }
  if (device.is_host() || !has_kernel(node, host_device())) return {&device};
  if (!node.uses_device()) return {&host_device(), "its elements are all host-side"};
  if (has_kernel(node, device)) return {&device};
  return {&host_device(), "it has no kernel for the run's device", true};
}

class Placer {
 public:
  Placer(const Definition& graph, const RunDevices& devices) : graph_(graph), devices_(devices) {
    for (const Node& node : graph.nodes) places_.push_back(first_choice(node, *devices.device));
  }

  std::vector<NodePlacement> finish() && {
    if (devices_.device->is_host()) return std::move(places_);
    const std::vector<bool> is_joined = joined_with_host();
    MinCut cut;
    std::vector<int> vertices;
    for (size_t at = 0; at < places_.size(); ++at) {
      const Node& node = graph_.nodes[at];
      const bool may_move = is_joined[at] && !is_away(at) && node.named_device() == nullptr &&
                            !node.stays_on_host && has_kernel(node, host_device());
      vertices.push_back(may_move ? cut.add_vertex() : side_of(*places_[at].device));
      // Such a node, as a decoder is, uploads what it makes.
      if (may_move && node.is_call() && node.op().inputs().any(OD_ARG_HOST) &&
          !node.op().inputs().any_follows_kernel()) {
        cut.charge(MinCut::kSource, vertices.back());
      }
    }
    for (const std::vector<int>& members : holders(vertices)) {
      if (std::ranges::any_of(members, is_free)) cut.join(members);
    }
    const std::vector<bool> is_on_host = std::move(cut).solve();
    for (size_t at = 0; at < places_.size(); ++at) {
      if (is_free(vertices[at]) && is_on_host[vertices[at]]) {
        places_[at] = {&host_device(), "that saves a transfer"};
      }
    }
    return std::move(places_);
  }

 private:
  static bool is_free(int vertex) { return vertex > MinCut::kSink; }

  // The way to a third device leads through the host.
  [[nodiscard]] int side_of(const Device& device) const {
    return &device == devices_.device ? MinCut::kSink : MinCut::kSource;
  }

  [[nodiscard]] bool is_away(size_t node) const {
    return places_[node].device != devices_.device && graph_.nodes[node].uses_device();
  }

  // Calls visit(producer, parameter) for each input whose elements another node's kernel wrote.
  template <class Visit>
  void each_producer(size_t node, const Visit& visit) const {
    graph_.nodes[node].each_input([&](od_edge edge, const Parameter& parameter) {
      const Definition::Value& value = graph_.values[edge];
      if (value.producer < 0 || value.is_host_side || parameter.is(OD_ARG_SHAPE_ONLY)) return;
      visit(value.producer, parameter);
    });
  }

  [[nodiscard]] std::vector<bool> joined_with_host() const {
    const size_t count = places_.size();
    std::vector<bool> comes_after(count);
    std::vector<bool> leads_to(count);
    for (size_t node = 0; node < count; ++node) {
      comes_after[node] = is_away(node);
      each_producer(node, [&](int producer, const Parameter& /*parameter*/) {
        if (comes_after[producer]) comes_after[node] = true;
      });
    }
    for (size_t node = count; node-- > 0;) {
      each_producer(node, [&](int producer, const Parameter& parameter) {
        if (leads_to[node] || is_away(node) || parameter.is(OD_ARG_HOST)) leads_to[producer] = true;
      });
      if (comes_after[node]) leads_to[node] = true;
    }
    return leads_to;
  }

  // For each value, the vertices on whose side it is needed.
  [[nodiscard]] std::vector<std::vector<int>> holders(const std::vector<int>& vertices) const {
    std::vector<std::vector<int>> all(graph_.values.size());
    for (size_t at = 0; at < graph_.inputs.size(); ++at) {
      all[graph_.inputs[at]].push_back(side_of(*devices_.inputs[at]));
    }
    for (size_t at = 0; at < vertices.size(); ++at) {
      graph_.nodes[at].each_input([&](od_edge edge, const Parameter& parameter) {
        if (parameter.is(OD_ARG_SHAPE_ONLY) || graph_.values[edge].constant) return;
        all[edge].push_back(parameter.is(OD_ARG_HOST) ? MinCut::kSource : vertices[at]);
      });
      for (const od_edge edge : graph_.nodes[at].outputs) {
        all[edge].push_back(graph_.values[edge].is_host_side ? MinCut::kSource : vertices[at]);
      }
    }
    for (const Definition::Output& output : graph_.outputs) {
      if (!graph_.values[output.value].is_host_side) all[output.value].push_back(MinCut::kSink);
    }
    return all;
  }

  const Definition& graph_;
  const RunDevices& devices_;
  std::vector<NodePlacement> places_;
};

}  // namespace

std::vector<NodePlacement> place_nodes(const Definition& graph, const RunDevices& devices) {
  return Placer(graph, devices).finish();
}

}  // namespace od::rt
