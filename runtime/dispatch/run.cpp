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
  if (outputs.awaits_lengths())
    queue.refuse_in_capture("reading an output's length (give it whole)");
  if (outputs.needs_memory()) {
    queue.refuse_in_capture("allocating an output (give the outputs, or an allocator)");
  }
  outputs.use_given(queue);
}

// Only where the kernel gets the caller's own tensors, and where their layouts decided everything.
void cache_plan(Plan& plan, Inputs& inputs, std::span<const od_tensor* const> given,
                const Outputs& outputs) {
  std::array<Operand, CachedPlan::kMostArguments> arguments;
  const size_t count = given.size() + outputs.count();
  if (plan.kernel_device != plan.device || plan.op.is(OD_OP_RANDOM) ||
      plan.op.outputs().any(OD_ARG_UPDATES) || plan.op.kernels().size() > 64 ||
      count > arguments.size() || inputs.count() != std::ssize(given) ||
      (plan.op.inputs().has_variables() && inputs.count() > plan.op.inputs().declared())) {
    return;
  }
  for (int at = 0; at < inputs.count(); ++at) {
    const Operand& input = arguments[at] = inputs(at, 0);
    if (input.tensor != given[at]) return;
    if (input && plan.op.inputs()[at].is(OD_ARG_SETS_SHAPE | OD_ARG_SHAPE_ONLY)) return;
  }
  for (int at = 0; at < outputs.count(); ++at) {
    arguments[given.size() + at] = outputs.as_given(at);
    if (!arguments[given.size() + at]) return;
  }
  const std::span all(arguments.data(), count);
  if (std::ranges::any_of(all, [&](const Operand& one) {
        return one && !same(one.info.device, plan.device->id());
      }))
    return;
  plan.prepared.plans().offer(
      CachedPlan::of({plan.device, plan.kernel, plan.declined}, all, inputs.count()));
}

void run_samples(Plan& plan, Inputs& inputs, std::span<const od_tensor* const> given,
                 od_tensor** tensors, int num_outputs) {
  select_device(plan, inputs);
  Staging staging(plan, inputs);
  staging.stage_host_inputs();
  Table<Shape> shapes = infer_shapes(plan.prepared, inputs, num_outputs, plan.arena);
  if (OutputPolicy* policy = plan.context.output_policy;
      policy != nullptr && !policy->admits(shapes))
    return;
  Outputs outputs(plan, tensors, std::move(shapes));
  select_kernel(plan, inputs, outputs);
  if (!plan.is_dry()) check_capture(plan, outputs);
  staging.stage_other_inputs();
  outputs.open(inputs);
  if (plan.is_dry()) return;
  if (plan.context.caches_plan && plan.prepared.plans().has_room())
    cache_plan(plan, inputs, given, outputs);
  staging.wait();
  if (plan.op.outputs().any(OD_ARG_UPDATES)) outputs.start_updates();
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
    run_samples(plan, checked, {inputs, static_cast<size_t>(num_inputs)}, outputs, num_outputs);
  } else if (plan.op.outputs().any(OD_ARG_PER_BATCH)) {
    fail(OD_ERROR_VALUE, "the batch is empty; expected at least one sample");
  } else if (plan.report) {
    plan.report->device = plan.report->kernel_device = prepared.blank_call().device;
  }
  if (plan.report) *plan.options.explanation = plan.report.release();
}

}  // namespace od::rt
