#include "dispatch/run.hpp"

#include "device/trace.hpp"
#include "dispatch/execution.hpp"
#include "dispatch/selection.hpp"
#include "dispatch/shapes.hpp"
#include "dispatch/staging.hpp"

namespace od::rt {
namespace {

// All of a capture's refusals come before anything is queued.
void check_capture(Plan& plan, const Outputs& outputs) {
  if (plan.kernel_device->is_host()) return;
  Queue& queue = plan.queues.on(*plan.device);
  if (!queue.is_capturing()) return;
  if (!plan.has(OD_KERNEL_CAPTURE)) {
    queue.refuse_in_capture(text("running kernel '", plan.kernel->name, "'"));
  }
  if (plan.op.outputs().any(OD_ARG_HOST)) queue.refuse_in_capture("a host-side output");
  if (outputs.needs_memory()) {
    queue.refuse_in_capture("allocating an output (give the outputs, or an allocator)");
  }
  outputs.use_given(queue);
}

void run_samples(Plan& plan, Inputs& inputs, od_tensor** tensors, int num_outputs) {
  select_device(plan, inputs);
  Staging staging(plan, inputs);
  staging.stage_host_inputs();
  Outputs outputs(plan, tensors, infer_shapes(plan.prepared, inputs, num_outputs, plan.arena));
  select_kernel(plan, inputs, outputs);
  if (!plan.is_dry()) check_capture(plan, outputs);
  staging.stage_other_inputs();
  outputs.open(inputs);
  if (plan.is_dry()) return;
  staging.wait();
  execute(plan, inputs, outputs);
  outputs.close();
  plan.queues.commit();
  outputs.publish();
}

}  // namespace

void run(Prepared& prepared, int64_t batch_size, const od_tensor* const* inputs, int num_inputs,
         od_tensor** outputs, int num_outputs, const od_run_options* options,
         const CallContext& context) {
  const Span span(OD_SPAN_CALL, prepared.op().name());
  Plan plan(prepared, options, context);
  Inputs checked(plan.op, batch_size, inputs, num_inputs, true, plan.arena);
  plan.op.outputs().check_count(num_outputs);
  if (batch_size > 0) {
    run_samples(plan, checked, outputs, num_outputs);
  } else if (plan.op.outputs().any(OD_ARG_PER_BATCH)) {
    fail(OD_ERROR_VALUE, "the batch is empty; expected at least one sample");
  } else if (plan.report) {
    plan.report->device = plan.report->kernel_device = prepared.blank_call().device;
  }
  if (plan.report) *plan.options.explanation = plan.report.release();
}

}  // namespace od::rt
