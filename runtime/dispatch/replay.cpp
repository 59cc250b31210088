#include "dispatch/replay.hpp"

#include "device/trace.hpp"
#include "dispatch/fallback.hpp"
#include "dispatch/invocation.hpp"

namespace od::rt {
namespace {

bool is_supported(od_call& call, const od_kernel_desc& kernel) {
  call.kernel_data = kernel.data;
  return kernel.supports == nullptr || call_plugin(kernel.supports, &call) == nullptr;
}

// A `supports` test may look at addresses and at host-side elements, so each is asked again.
[[gnu::always_inline]] inline bool answers_hold(Invocation& invocation,
                                                const CachedPlan::Choice& choice) {
  for (uint64_t left = choice.declined; left != 0; left &= left - 1) {
    if (is_supported(invocation.call, *invocation.prepared->op().kernels()[std::countr_zero(left)]))
      return false;
  }
  return is_supported(invocation.call, *choice.kernel);
}

[[gnu::always_inline]] inline void run_kernel(Invocation& invocation,
                                              const CachedPlan::Choice& choice) {
  const od_kernel_desc& kernel = *choice.kernel;
  if (kernel.prepare != nullptr) {
    invocation.call.kernel_state = invocation.prepared->kernel_state(kernel, *choice.device);
  }
  invocation.call.fallback = thread_fallback();
  invocation.is_run = true;
  invocation.finish(call_plugin(kernel.run, &invocation.call));
}

void use_all(Queue& queue, const od_tensor* const* tensors, int count, Access access) {
  for (const od_tensor* tensor : std::span(tensors, static_cast<size_t>(count))) {
    const Tensor* owned = tensor != nullptr ? Tensor::from(tensor) : nullptr;
    if (owned != nullptr) queue.use(owned->storage(), access);
  }
}

// A plan does not hold for another device's stream, or for one that is being captured.
[[gnu::noinline]] bool queue_on_device(Invocation& invocation, const CachedPlan::Choice& choice,
                                       const od_stream* stream) {
  Device& device = *choice.device;
  Queues queues(stream, thread_blocks());
  if (!same(queues.stream_device().value_or(device.id()), device.id()) || device.is_released())
    return false;
  const KernelScope scope(device, invocation.prepared->op().name());
  Queue& queue = queues.on(device);
  if (queue.is_capturing()) return false;
  od_call& call = invocation.call;
  use_all(queue, call.inputs, call.num_inputs, Access::kRead);
  use_all(queue, call.outputs, call.num_outputs, Access::kWrite);
  invocation.prepared->keep_for(queue, *choice.kernel);
  RunServices services(queues, &queue, nullptr);
  services.describe(call);
  invocation.services = &services;
  run_kernel(invocation, choice);
  queue.commit();
  return true;
}

}  // namespace

bool replay(Prepared& prepared, const CachedPlan& plan, std::span<const od_tensor* const> inputs,
            std::span<od_tensor* const> outputs, const od_stream* stream) {
  const CachedPlan::Choice& choice = plan.choice();
  Invocation invocation(prepared);
  od_call& call = invocation.call;
  call.inputs = inputs.data();
  call.outputs = outputs.data();
  call.num_inputs = static_cast<int32_t>(inputs.size());
  call.num_outputs = static_cast<int32_t>(outputs.size());
  call.batch_size = 1;
  call.device = choice.device->id();
  invocation.only_sample = 0;
  if (!answers_hold(invocation, choice)) return false;
  if (!choice.device->is_host()) return queue_on_device(invocation, choice, stream);
  run_kernel(invocation, choice);
  return true;
}

}  // namespace od::rt
