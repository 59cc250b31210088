#include "graph/checks.hpp"

#include "dispatch/fallback.hpp"
#include "dispatch/inputs.hpp"

namespace od::rt {

Device& check_samples(std::span<const od_tensor* const> samples, const std::string& label) {
  Arena arena;
  Operand first;
  for (int64_t sample = 0; sample < std::ssize(samples); ++sample) {
    if (samples[sample] == nullptr) throw Error(OD_ERROR_TYPE, label + " is missing", sample);
    Operand operand;
    if (const char* problem = try_operand(samples[sample], operand, arena)) {
      refuse_tensor(samples[sample], label, problem, sample);
    }
    if (sample == 0) first = operand;
    if (!same(operand.view().dtype(), first.view().dtype()) ||
        operand.view().rank() != first.view().rank()) {
      refuse_mixed(label, sample, Shape(operand.view()), Shape(first.view()));
    }
    if (same(operand.info.device, first.info.device)) continue;
    fail_sample(OD_ERROR_VALUE, sample, label, " is on ", device_name(operand.info.device),
                ", but its first sample is on ", device_name(first.info.device));
  }
  return first ? find_device(first.info.device) : host_device();
}

void check_devices(const GraphRun& run) {
  const Schedule& schedule = *run.schedule;
  Device& device = *schedule.devices.device;
  if (const std::optional<DLDevice> of_stream = run.queues.stream_device()) {
    const auto is_there = [&](const Schedule::Slot& slot) {
      return same(slot.device->id(), *of_stream);
    };
    if (!device.is_host() && !same(device.id(), *of_stream) &&
        std::ranges::none_of(schedule.slots, is_there)) {
      fail(OD_ERROR_VALUE, "graph: the stream is on ", device_name(*of_stream),
           ", but the run is on ", device.name());
    }
    run.queues.on(find_device(*of_stream)).refuse_in_capture("running a graph of operators");
  }
  for (const Schedule::Step& step : schedule.steps) {
    if (!step.placement.is_fallback) continue;
    const Definition::Node& node = run.definition.nodes[step.node];
    try {
      apply_fallback(run.options.fallback, node.op(), device,
                     text("it has no ", device_type_name(device.id().device_type), " kernel"));
    } catch (...) {
      throw Failure::current().about(node.label());
    }
  }
}

}  // namespace od::rt
