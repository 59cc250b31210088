#include "dispatch/execution.hpp"

#include "device/trace.hpp"
#include "dispatch/fallback.hpp"
#include "dispatch/random_keys.hpp"
#include "support/thread_pool.hpp"

namespace od::rt {
namespace {

// Below this, waking other threads for the samples costs more than it saves.
constexpr int64_t kParallelBytes = 64 << 10;

class Execution {
 public:
  Execution(Plan& plan, Inputs& inputs, Outputs& outputs)
      : plan_(plan),
        inputs_(inputs),
        outputs_(outputs),
        by_sample_(!plan.has(OD_KERNEL_BATCH)),
        in_(inputs.table(), by_sample_, tensor_of, plan.arena),
        out_(outputs.for_kernel(by_sample_)),
        keys_(&plan.arena),
        state_(plan.prepared.kernel_state(*plan.kernel, *plan.kernel_device)),
        queue_(plan.kernel_device->is_host() ? nullptr : &plan.queues.on(*plan.kernel_device)),
        services_(plan.queues, queue_, &outputs) {
    services_.count_into(plan.report ? &plan.report->counted : plan.context.counts);
    if (plan.op.is(OD_OP_RANDOM)) {
      keys_.resize(4 * inputs.batch_size());
      derive_keys(plan.options.key, keys_);
    }
  }

  void run() {
    const int64_t calls = by_sample_ ? inputs_.batch_size() : 1;
    const Span span(OD_SPAN_KERNEL, plan_.op.name(), queue_);
    if (queue_ == nullptr) {
      const auto run_range = [this](int64_t begin, int64_t end) {
        for (int64_t sample = begin; sample < end; ++sample) invoke(sample);
      };
      parallel_for(calls, calls > 1 && !plan_.op.is(OD_OP_SERIAL) && is_large() ? 1 : calls,
                   run_range);
    } else {
      plan_.prepared.keep_for(*queue_, *plan_.kernel);
      const KernelScope scope(*plan_.kernel_device, plan_.op.name());
      for (int64_t sample = 0; sample < calls; ++sample) invoke(sample);
    }
    if (plan_.report) plan_.report->list_counts();
    if (causes_.empty()) return;
    if (plan_.context.failed_samples == nullptr || !has_finished_others())
      throw Failure(std::move(causes_));
    *plan_.context.failed_samples = std::move(causes_);
  }

 private:
  [[nodiscard]] bool has_finished_others() const {
    return (by_sample_ || plan_.has(OD_KERNEL_FINISHES_OTHERS)) && outputs_.all_exist() &&
           std::ranges::count(causes_, OD_NO_SAMPLE, &Cause::sample) == 0;
  }

  [[nodiscard]] bool is_large() const {
    if (plan_.op.is(OD_OP_COSTLY)) return true;
    int64_t bytes = 0;
    for (const Operand& input : inputs_.table().cells()) {
      bytes += std::min(input.info.bytes, kParallelBytes);
    }
    for (int64_t at = 0; at < outputs_.count() * inputs_.batch_size(); ++at) {
      const View output = out_.at(0)[at];
      bytes += output ? std::min(output.bytes(), kParallelBytes) : 0;
    }
    return bytes >= kParallelBytes;
  }

  void invoke(int64_t sample) {
    plan_.context.check_wanted();
    Invocation invocation(plan_.prepared);
    od_call& call = invocation.call;
    call.inputs = in_.at(sample);
    call.outputs = out_.at(sample);
    inputs_.describe(call, by_sample_, sample);
    call.num_outputs = outputs_.count();
    call.keys = keys_.empty() ? nullptr : &keys_[4 * sample];
    call.kernel_data = plan_.kernel->data;
    call.kernel_state = state_;
    call.fallback = plan_.options.fallback;
    services_.describe(call);
    invocation.services = &services_;
    invocation.is_run = true;
    invocation.cancelled = plan_.context.cancelled;
    if (by_sample_) invocation.only_sample = sample;
    const FallbackScope policy(call.fallback);
    const od_status status = call_plugin(plan_.kernel->run, &call);
    if (status == OD_OK && invocation.causes.empty()) return;
    Failure failure = invocation.failure(status);
    const std::scoped_lock lock(mutex_);
    std::ranges::move(failure.causes(), std::back_inserter(causes_));
  }

  Plan& plan_;
  Inputs& inputs_;
  Outputs& outputs_;
  bool by_sample_;
  Lists<const od_tensor> in_;
  Lists<const od_tensor> out_;
  std::pmr::vector<uint32_t> keys_;
  void* state_;
  Queue* queue_;
  RunServices services_;
  std::mutex mutex_;
  std::vector<Cause> causes_;
};

}  // namespace

void execute(Plan& plan, Inputs& inputs, Outputs& outputs) {
  Execution(plan, inputs, outputs).run();
}

}  // namespace od::rt
