#include "graph/report.hpp"

namespace od::rt {
namespace {

std::string line_for(const Definition& graph, const Schedule& schedule,
                     const Schedule::Step& step) {
  const auto names = [&](const std::vector<int>& slots) {
    std::string joined;
    for (const int slot : slots) {
      joined += joined.empty() ? "" : ", ";
      joined += slot != Schedule::kNone ? graph.values[schedule.slots[slot].value].name : "-";
    }
    return joined;
  };
  const std::string within =
      step.branch ? text(" in branch ", step.branch.number, " of ", names({step.branch.split}))
                  : "";
  const std::string& device = step.placement.device->name();
  if (step.node == Schedule::kNone) {
    return text("transfer ", names(step.inputs), " from ",
                schedule.slots[step.inputs[0]].device->name(), " to ", device, within, ", for ",
                step.purpose, "\n");
  }
  const Definition::Node& node = graph.nodes[step.node];
  std::string line =
      text("node ", node.id, " on ", device, within, ": ", names(step.outputs),
           step.outputs.empty() ? "" : " = ", node.finds_only_shapes ? "the shape of " : "",
           node.name(), "(", names(step.inputs), ")");
  if (*step.placement.reason != '\0') {
    line += text(step.placement.is_fallback ? ", by fallback, since " : ", since ",
                 step.placement.reason);
  }
  return line + (step.ended.empty() ? "" : "; frees " + names(step.ended)) + "\n";
}

}  // namespace

GraphReport::GraphReport(const Definition& graph, const Schedule& schedule)
    : od_graph_plan(sized<od_graph_plan>()) {
  for (const Schedule::Step& step : schedule.steps) {
    Entry& entry = entries_.emplace_back();
    entry.size = sizeof(od_graph_step);
    entry.from = entry.device = step.placement.device->id();
    entry.is_fallback = step.placement.is_fallback ? 1 : 0;
    if (step.node == Schedule::kNone) {
      const Schedule::Slot& source = schedule.slots[step.inputs[0]];
      entry.kind = OD_STEP_TRANSFER;
      entry.from = source.device->id();
      entry.own_name = graph.values[source.value].name;
      entry.own_reason = step.purpose;
    } else {
      const Definition::Node& node = graph.nodes[step.node];
      entry.kind = node.finds_only_shapes ? OD_STEP_SHAPES : OD_STEP_NODE;
      if (!node.is_call()) entry.kind = OD_STEP_SWITCH;
      entry.node = node.id;
      entry.own_name = node.name();
      entry.own_reason = step.placement.reason;
    }
    entry.name = entry.own_name.c_str();
    entry.reason = entry.own_reason.c_str();
    list_.push_back(&entry);
    lines_ += line_for(graph, schedule, step);
  }
  list_.push_back(nullptr);
  device = schedule.devices.device->id();
  steps = list_.data();
  text = lines_.c_str();
}

void GraphReport::note_call(size_t step, std::unique_ptr<CallReport> call_report,
                            std::vector<Shape> results) {
  Entry& entry = entries_[step];
  if (entry.call_report) return entry.call_report->add(*call_report);
  entry.call_report = std::move(call_report);
  entry.shapes = std::move(results);
  for (const Shape& shape : entry.shapes) entry.shape_list.push_back(&shape);
  entry.shape_list.push_back(nullptr);
  entry.call = entry.call_report.get();
  entry.results = entry.shape_list.data();
}

}  // namespace od::rt
