#include "graph/schedule.hpp"

#include <map>

namespace od::rt {
namespace {

class Transfers {
 public:
  Transfers(Schedule& schedule, const Definition& graph) : schedule_(schedule), graph_(graph) {}

  // Adds the steps that bring the value there for a branch's samples, unless earlier ones have.
  int slot_of(od_edge value, Device& device, Branch branch, const std::string& purpose) {
    const Device& home = *schedule_.slots[value].device;
    if (&home == &device) return value;
    if (graph_.values[value].constant || graph_.values[value].is_per_batch) branch = {};
    for (auto [made, end] = made_.equal_range({value, &device}); made != end; ++made) {
      const Schedule::Step& step = schedule_.steps[made->second];
      if (graph_.is_within(branch, step.branch)) return step.outputs[0];
    }
    const bool is_direct = home.is_host() || device.is_host();
    const int from = is_direct ? value : slot_of(value, host_device(), branch, purpose);
    const auto slot = static_cast<int>(schedule_.slots.size());
    schedule_.slots.push_back({value, &device});
    made_.emplace(std::pair(value, &device), schedule_.steps.size());
    schedule_.steps.push_back({Schedule::kNone, {&device}, {from}, {slot}, branch, purpose});
    return slot;
  }

 private:
  Schedule& schedule_;
  const Definition& graph_;
  std::multimap<std::pair<od_edge, Device*>, size_t> made_;  // the steps
};

void find_ends(Schedule& schedule, const Definition& graph) {
  std::vector<bool> is_needed(schedule.slots.size());
  for (const int slot : schedule.outputs) is_needed[slot] = true;
  for (size_t value = 0; value < graph.values.size(); ++value) {
    if (graph.values[value].producer < 0) is_needed[value] = true;
  }
  for (auto step = schedule.steps.rbegin(); step != schedule.steps.rend(); ++step) {
    std::vector<int> split{step->branch.split};
    for (const std::vector<int>* slots : {&step->inputs, &step->outputs, &split}) {
      for (const int slot : *slots) {
        if (slot == Schedule::kNone || is_needed[slot]) continue;
        is_needed[slot] = true;
        step->ended.push_back(slot);
        schedule.slots[slot].last_step = schedule.steps.rend() - step - 1;
      }
    }
  }
}

bool needs_whole_batch(const Schedule& schedule, const Schedule::Step& step,
                       const Definition& graph) {
  if (step.node == Schedule::kNone)
    return graph.values[schedule.slots[step.inputs[0]].value].is_per_batch;
  const Definition::Node& node = graph.nodes[step.node];
  if (!node.is_call()) return false;
  return node.runs_once || node.op().is(OD_OP_WHOLE_BATCH) ||
         node.op().outputs().any(OD_ARG_PER_BATCH);
}

}  // namespace

Schedule::Schedule(const Definition& graph, RunDevices of) : devices(std::move(of)) {
  const std::vector<NodePlacement> places = place_nodes(graph, devices);
  for (const Definition::Value& value : graph.values) {
    const bool follows_node = value.producer >= 0 && !value.is_host_side;
    slots.push_back({static_cast<od_edge>(slots.size()),
                     follows_node ? places[value.producer].device : &host_device()});
  }
  for (size_t at = 0; at < graph.inputs.size(); ++at) {
    slots[graph.inputs[at]].device = devices.inputs[at];
  }

  Transfers transfers(*this, graph);
  for (int index = 0; index < std::ssize(graph.nodes); ++index) {
    const Definition::Node& node = graph.nodes[index];
    Step step{index, places[index], node.inputs, node.outputs, node.branch};
    for (int at = 0; at < std::ssize(node.inputs); ++at) {
      const od_edge value = node.inputs[at];
      const Parameter& parameter = node.parameter(at);
      if (value == OD_NO_EDGE || (node.is_call() && graph.values[value].constant)) continue;
      if (parameter.is(OD_ARG_SHAPE_ONLY)) continue;
      step.inputs[at] = transfers.slot_of(
          value, parameter.is(OD_ARG_HOST) ? host_device() : *step.placement.device,
          node.branch_of(at),
          node.is_call() ? text(node.op().inputs().label(at), " of ", node.label()) : node.label());
    }
    steps.push_back(std::move(step));
  }
  for (const auto& [name, value] : graph.outputs) {
    const bool stays = devices.leaves_outputs || graph.values[value].is_host_side;
    outputs.push_back(
        stays ? value : transfers.slot_of(value, *devices.device, {}, text("output '", name, "'")));
  }
  find_ends(*this, graph);
  for (Step& step : steps) step.needs_whole_batch = needs_whole_batch(*this, step, graph);
}

}  // namespace od::rt
