#include "dispatch/selection.hpp"

#include "dispatch/fallback.hpp"

namespace od::rt {
namespace {

class Selection {
 public:
  Selection(Plan& plan, Inputs& inputs, Outputs& outputs)
      : plan_(plan),
        inputs_(inputs),
        outputs_(outputs),
        refusals_(plan.op.kernels().size(), nullptr, &plan.arena) {}

  bool try_device(Device& device) {
    for (size_t at = 0; at < refusals_.size(); ++at) {
      const od_kernel_desc& kernel = *plan_.op.kernels()[at];
      if (kernel.device_type != device.id().device_type) continue;
      if (!plan_.prepared.allows(kernel)) {
        refusals_[at] = "another kernel was asked for";
      } else if (!takes_dtype(kernel, inputs_.dtype())) {
        refusals_[at] = kOtherDtype;
      } else {
        refusals_[at] = ask(kernel, device);
        if (refusals_[at] != nullptr && at < 64) plan_.declined |= uint64_t{1} << at;
      }
      if (refusals_[at] != nullptr) continue;
      plan_.kernel = &kernel;
      plan_.kernel_device = &device;
      return true;
    }
    return false;
  }

  void write_report(CallReport& report) const {
    for (size_t at = 0; at < refusals_.size(); ++at) {
      report.note_kernel(plan_.op.kernels()[at]->name, refusal(at));
    }
  }

  // "no cuda kernel takes the call (cuda uint8: it takes uint8)".
  [[nodiscard]] std::string summary(const Device& device) const {
    std::string reasons;
    for (size_t at = 0; at < refusals_.size(); ++at) {
      const od_kernel_desc& kernel = *plan_.op.kernels()[at];
      if (kernel.device_type != device.id().device_type) continue;
      reasons += text(reasons.empty() ? "" : "; ", kernel.name, ": ", refusal(at));
    }
    const std::string kind = device_type_name(device.id().device_type);
    return reasons.empty() ? text("it has no ", kind, " kernel")
                           : text("no ", kind, " kernel takes the call (", reasons, ")");
  }

  [[noreturn]] void refuse() const {
    fail(OD_ERROR_UNSUPPORTED, summary(*plan_.device),
         plan_.device->is_host() ? "" : text(", and ", summary(host_device())));
  }

 private:
  static constexpr const char* kOtherDtype = "dtype";

  const char* ask(const od_kernel_desc& kernel, const Device& device) {
    if (kernel.supports == nullptr) return nullptr;
    const bool by_sample = (kernel.traits & OD_KERNEL_BATCH) == 0;
    const Lists<const od_tensor> in(inputs_.table(), by_sample, tensor_of, plan_.arena);
    const Lists<const od_tensor> out = outputs_.given(by_sample);
    Invocation invocation(plan_.prepared);
    od_call& call = invocation.call;
    call.num_outputs = outputs_.count();
    call.device = device.id();
    call.kernel_data = kernel.data;
    for (int64_t sample = 0; sample < (by_sample ? inputs_.batch_size() : 1); ++sample) {
      inputs_.describe(call, by_sample, sample);
      call.inputs = in.at(sample);
      call.outputs = out.at(sample);
      if (const char* refusal = call_plugin(kernel.supports, &call)) return refusal;
    }
    return nullptr;
  }

  [[nodiscard]] std::string refusal(size_t at) const {
    const od_kernel_desc& kernel = *plan_.op.kernels()[at];
    if (&kernel == plan_.kernel) return "";
    if (refusals_[at] == kOtherDtype) return text("it takes ", names_of(kernel.dtypes));
    if (refusals_[at] != nullptr) return *refusals_[at] != '\0' ? refusals_[at] : "it declined";
    if (kernel.device_type == plan_.kernel_device->id().device_type) {
      return "an earlier kernel takes the call";
    }
    return text("the call is on ", plan_.device->name());
  }

  Plan& plan_;
  Inputs& inputs_;
  Outputs& outputs_;
  std::pmr::vector<const char*> refusals_;
};

void apply_policy(Plan& plan, const Selection& selection) {
  plan.queues.on(*plan.device).refuse_in_capture("falling back to the CPU kernel");
  if (plan.options.fallback == OD_FALLBACK_ALLOW) return;
  apply_fallback(plan.options.fallback, plan.op, *plan.device, selection.summary(*plan.device));
}

}  // namespace

void select_device(Plan& plan, const Inputs& inputs) {
  const std::optional<DLDevice> of_inputs = inputs.device();
  plan.device = plan.context.device != nullptr ? plan.context.device : plan.prepared.device();
  if (plan.device == nullptr) plan.device = of_inputs ? &find_device(*of_inputs) : &host_device();
  const std::optional<DLDevice> of_stream = plan.queues.stream_device();
  if (!of_stream || plan.device->is_host() || same(*of_stream, plan.device->id())) return;
  if (of_inputs && same(*of_stream, *of_inputs)) return;
  fail(OD_ERROR_VALUE, "the stream is on ", device_name(*of_stream), ", but the call is on ",
       plan.device->name());
}

void select_kernel(Plan& plan, Inputs& inputs, Outputs& outputs) {
  Selection selection(plan, inputs, outputs);
  if (!selection.try_device(*plan.device) &&
      (plan.device->is_host() || !selection.try_device(host_device()))) {
    selection.refuse();
  }
  // An operator with nothing on the device loses nothing by running on the CPU.
  const bool is_fallback = plan.kernel_device != plan.device && plan.op.uses_device();
  if (plan.report) {
    selection.write_report(*plan.report);
    plan.report->device = plan.device->id();
    plan.report->kernel_device = plan.kernel_device->id();
    plan.report->is_fallback = is_fallback ? 1 : 0;
    plan.report->kernel_calls = plan.has(OD_KERNEL_BATCH) ? 1 : inputs.batch_size();
  }
  if (is_fallback && !plan.is_dry()) apply_policy(plan, selection);
}

}  // namespace od::rt
