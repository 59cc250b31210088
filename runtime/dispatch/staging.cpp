#include "dispatch/staging.hpp"

#include "tensor/transfer.hpp"

namespace od::rt {

void Staging::stage_host_inputs() {
  if (!plan_.op.inputs().any(OD_ARG_HOST)) return;
  for (int index = 0; index < inputs_.count(); ++index) {
    if (!plan_.op.inputs()[index].is(OD_ARG_HOST) || !inputs_(index, 0)) continue;
    if (!plan_.device->is_host() && !plan_.is_dry()) {
      const Queue& queue = plan_.queues.on(*plan_.device);
      if (queue.is_capturing()) {
        queue.refuse_in_capture(text("reading the host-side ", plan_.op.inputs().label(index)));
      }
    }
    inputs_.each_distinct(
        index, [&](Operand& operand) { stage(index, operand, host_device(), reason::kHostSide); });
  }
  wait();
}

void Staging::stage_other_inputs() {
  Device& target = *plan_.kernel_device;
  const char* why_moved = plan_.kernel_device == plan_.device ? reason::kMoved : reason::kFallback;
  const auto each_input = [&](const auto& visit) {
    for (int index = 0; index < inputs_.count(); ++index) {
      if (!plan_.op.inputs()[index].follows_kernel()) continue;
      inputs_.each_distinct(index, [&](Operand& operand) { visit(index, operand); });
    }
  };
  // Every wait comes first: under capture one may be refused, and nothing may be queued by then.
  if (!target.is_host() && !plan_.is_dry()) {
    Queue& queue = plan_.queues.on(target);
    each_input([&](int /*index*/, const Operand& operand) {
      if (same(operand.info.device, target.id())) queue.use(operand.storage, Access::kRead);
    });
  }
  each_input([&](int index, Operand& operand) { stage(index, operand, target, why_moved); });
}

void Staging::stage(int index, Operand& operand, Device& target, const char* why_moved) {
  const Parameter& parameter = plan_.op.inputs()[index];
  const bool moves = !same(operand.info.device, target.id());
  const char* why = moves ? why_moved : plan_.why_unfit(parameter, operand.info);
  if (why == nullptr) return;
  Device& source = find_device(operand.info.device);
  plan_.note_copy(plan_.op.inputs(), index, why, source.id(), target.id(), operand.info.bytes);
  if (plan_.is_dry() && !parameter.is(OD_ARG_HOST)) {
    operand.info.bytes = 0;  // as after the copy, it overlaps no output
    return;
  }
  if (moves && target.is_host()) {
    Queue& queue = plan_.queues.on(source);
    queue.refuse_in_capture("a copy to host memory");
    if (arriving_ != &queue) wait();
    const Shape shape(operand.view());
    copies_.push_back(make_tensor(plan_.queues, source, shape, Memory::kPinned));
    queue_transfer(plan_.queues, Direction::kToHost, copies_.back()->operand(), operand);
    arriving_ = &queue;
  } else {
    copies_.push_back(copy_to(plan_.queues, target, operand));
  }
  operand = copies_.back()->operand();
  if (!target.is_host()) plan_.queues.on(target).use(operand.storage, Access::kRead);
}

void Staging::wait() {
  if (arriving_ != nullptr) std::exchange(arriving_, nullptr)->fence()->wait_on_host();
}

}  // namespace od::rt
