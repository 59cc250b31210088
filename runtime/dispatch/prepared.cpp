#include "dispatch/prepared.hpp"

#include "device/devices.hpp"
#include "dispatch/invocation.hpp"

namespace od::rt {
namespace {

void release_state(const od_kernel_desc& kernel, const Device& device, void* state) noexcept {
  if (kernel.release == nullptr) return;
  try {
    const Device::Scope scope(device);
    kernel.release(state);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the state is lost with its device
  }
}

}  // namespace

Prepared::Prepared(Op& op, Attrs attrs, Device* device, const od_host& host)
    : op_(&op), attrs_(std::move(attrs)), device_(device), blank_call_(sized<od_call>()) {
  blank_call_.host = &host;
  blank_call_.attrs = attrs_.list();
  blank_call_.device = (device != nullptr ? *device : host_device()).id();
  blank_call_.op_data = op.desc().data;
}

Ref<Prepared> Prepared::make(Op& op, Attrs attrs, Device* device, const od_host& host,
                             const od_kernel_desc* only_kernel) {
  auto prepared = Ref<Prepared>::adopt(new Prepared(op, std::move(attrs), device, host));
  prepared->only_kernel_ = only_kernel;
  if (op.desc().prepare != nullptr) {
    Invocation invocation(*prepared);
    invocation.call.attrs = prepared->attrs_.fixed_list();
    invocation.finish(
        call_plugin(op.desc().prepare, &invocation.call, &prepared->blank_call_.op_state));
    prepared->has_op_state_ = true;
  }
  return prepared;
}

Prepared::~Prepared() {
  kernel_states_.each(
      [](const KernelState& made) { release_state(*made.kernel, *made.device, made.state); });
  if (has_op_state_ && op_->desc().release != nullptr) op_->desc().release(blank_call_.op_state);
}

void* Prepared::kernel_state(const od_kernel_desc& kernel, Device& device) {
  if (kernel.prepare == nullptr) return nullptr;
  const auto matches = [&](const KernelState& made) {
    return made.kernel == &kernel && made.device == &device;
  };
  if (const KernelState* made = kernel_states_.find(matches)) return made->state;

  void* state = nullptr;
  {
    const Device::Scope scope(device);
    Invocation invocation(*this);
    invocation.call.attrs = attrs_.fixed_list();
    invocation.call.device = device.id();
    invocation.call.kernel_data = kernel.data;
    invocation.finish(call_plugin(kernel.prepare, &invocation.call, &state));
  }
  try {
    kernel_states_.add(&kernel, &device, state);
  } catch (...) {
    release_state(kernel, device, state);
    throw;
  }
  return state;
}

// Holding costs an event for each call. The plugin's code alone can be fenced once, at its end.
void Prepared::keep_for(Queue& queue, const od_kernel_desc& kernel) {
  const bool has_state =
      kernel.release != nullptr || op_->desc().release != nullptr || op_->desc().destroy != nullptr;
  if (has_state || queue.is_capturing()) {
    queue.hold(*this);
  } else {
    op_->plugin().note_unfenced_work(queue.device());
  }
}

}  // namespace od::rt
