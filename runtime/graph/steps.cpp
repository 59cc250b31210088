#include "graph/steps.hpp"

#include <numeric>

#include "dispatch/run.hpp"
#include "dispatch/shapes.hpp"
#include "graph/branches.hpp"
#include "support/sized.hpp"
#include "tensor/batches.hpp"
#include "tensor/transfer.hpp"

namespace od::rt {
namespace {

using Node = Definition::Node;

// For inputs that are shape-only. Nothing where the operator must run to know a shape.
std::optional<Samples> find_shapes(const Node& node, std::span<const od_tensor* const> inputs,
                                   int64_t count) {
  struct Hollow {
    Shape shape;
    od_tensor tensor;
  };
  const auto all = std::make_shared<std::vector<Hollow>>(count);
  std::vector<od_shape*> results(count);
  std::ranges::transform(*all, results.begin(), [](Hollow& one) { return &one.shape; });
  infer(*node.prepared, count, inputs.data(), static_cast<int>(node.inputs.size()), results.data(),
        1);
  Samples found;
  found.list.reserve(count);
  for (auto& [shape, tensor] : *all) {
    if (!shape.known()) return std::nullopt;
    tensor.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    tensor.dl_tensor = {nullptr, host_device().id(), shape.ndim, shape.dtype, shape.dims, nullptr,
                        0};
    found.list.push_back(&tensor);
  }
  found.kept.push_back(all);
  return found;
}

bool takes_call_dtype(const Parameter& parameter) {
  return parameter.dtypes == 0 || (parameter.dtypes & OD_ANY_DTYPE) == OD_ANY_DTYPE;
}

class StepRun final : OutputPolicy {
 public:
  StepRun(const GraphRun& run, const Results& results, DenseOutputs& dense, Part& part,
          const StepRequest& request)
      : run_(run),
        results_(results),
        dense_(dense),
        part_(part),
        request_(request),
        step_(run.schedule->steps[request.step]),
        places_(places_in(part, step_.branch)),
        members_(places_.size()) {
    for (size_t at = 0; at < places_.size(); ++at) members_[at] = part.members[places_[at]];
  }

  StepOutcome finish() && {
    if (places_.empty()) {
      for (const int slot : step_.outputs) store(slot, {});
      outcome_.has_run = true;
      return std::move(outcome_);
    }
    if (step_.node == Schedule::kNone) {
      transfer();
      return std::move(outcome_);
    }
    const Node& node = run_.definition.nodes[step_.node];
    try {
      node.is_call() ? call(node, node.runs_once ? 1 : std::ssize(places_)) : join_or_split(node);
    } catch (...) {
      throw blame(node, Failure::current());
    }
    if (!outcome_.failed.empty())
      outcome_.failed = std::move(blame(node, Failure(std::move(outcome_.failed))).causes());
    return std::move(outcome_);
  }

 private:
  [[nodiscard]] Failure blame(const Node& node, Failure failure) const {
    for (Cause& cause : failure.causes()) {
      if (node.runs_once) cause.sample = OD_NO_SAMPLE;
      cause.is_of_batch = node.is_call() && node.op().outputs().any(OD_ARG_PER_BATCH);
    }
    return run_.about(node.label(), members_, std::move(failure));
  }

  // Takes the values of the samples that the step has run on.
  void store(int slot, Samples samples) {
    if (step_.branch && !samples.is_shared) samples.spread(places_, part_.size());
    part_.slots[slot] = std::move(samples);
  }

  void join_or_split(const Node& node) {
    const int branches = run_.definition.values[node.outputs[0]].branches;
    branches != 0 ? split(part_, places_, step_, branches) : merge(part_, places_, step_);
    outcome_.has_run = true;
  }

  // Whether dividing the part would keep a result from existing for all of it at once.
  [[nodiscard]] bool is_passing(int slot) const {
    return !step_.needs_whole_batch && part_.size() > 1 &&
           run_.schedule->slots[slot].last_step < request_.end;
  }

  // Given the bytes of each sample's passing results. Notes the cuts if they do not fit one part.
  bool fits(std::span<const int64_t> sizes) {
    std::vector<int64_t> cuts = even_cuts(sizes, run_.context.part_bytes);
    for (int64_t& cut : cuts) cut = cut < std::ssize(sizes) ? places_[cut] : part_.size();
    if (cuts.size() > 1) outcome_.cuts = std::move(cuts);
    return outcome_.cuts.empty();
  }

  // A result of unknown shape is taken to be as large as the first input.
  bool admits(const Table<Shape>& shapes) override {
    std::vector<int64_t> sizes;
    for (int output = 0; output < shapes.rows(); ++output) {
      if (!is_passing(step_.outputs[output])) continue;
      sizes.resize(places_.size());
      for (int64_t sample = 0; sample < std::ssize(places_); ++sample) {
        const Shape& shape = shapes(output, sample);
        const View first = inputs_.empty() ? nullptr : inputs_[sample];
        const int64_t bytes = shape.known() ? bytes_of(shape) : (first ? first.bytes() : 0);
        sizes[sample] += std::min(bytes, run_.context.part_bytes);
      }
    }
    return sizes.empty() || fits(sizes);
  }

  std::vector<TensorPtr> provide(int output, Device& device,
                                 std::span<const Shape> shapes) override {
    return dense_.provide(step_.outputs[output], device, members_, shapes);
  }

  // A tensor that all samples have is moved once.
  void transfer() {
    const Samples& from = part_.slots[step_.inputs[0]];
    std::vector<const od_tensor*> all(from.is_shared ? 1 : places_.size());
    for (size_t at = 0; at < all.size(); ++at) all[at] = from[places_[at]];
    const bool repeats = all.size() > 1 && std::ranges::count(all, all[0]) == std::ssize(all);
    const std::span distinct = std::span(all).first(repeats ? 1 : all.size());
    std::vector<int64_t> sizes(distinct.size());
    std::ranges::transform(distinct, sizes.begin(), [](View one) { return one.bytes(); });
    if (is_passing(step_.outputs[0]) && !fits(sizes)) return;
    Samples moved(copy_batch(run_.queues, *step_.placement.device, distinct));
    run_.queues.commit();
    moved.is_shared = from.is_shared;
    if (repeats) {
      moved.list.resize(all.size(), moved.list[0]);
      moved.kept.push_back(std::move(std::exchange(moved.owned, {})[0]));
    }
    store(step_.outputs[0], std::move(moved));
    outcome_.has_run = true;
    if (run_.report)
      run_.report->note_transfer(request_.step, std::reduce(sizes.begin(), sizes.end()));
  }

  // In the dtype and on the device where the node reads it.
  const od_tensor* constant_for(const Node& node, int input) {
    const Parameter& parameter = node.op().inputs()[input];
    od_dtypes dtypes = takes_call_dtype(parameter) ? 0 : parameter.dtypes;
    for (int at = 0; at < std::ssize(node.inputs) && dtypes == 0; ++at) {
      if (node.inputs[at] == OD_NO_EDGE || !takes_call_dtype(node.op().inputs()[at])) continue;
      const auto& other = run_.definition.values[node.inputs[at]].constant;
      if (!other || !other->adapts())
        dtypes = bit_of(part_.slots[step_.inputs[at]][places_[0]]->dl_tensor.dtype);
    }
    const Constant& constant = *run_.definition.values[node.inputs[input]].constant;
    const od_tensor* tensor = constant.view().get();
    if (TensorPtr adapted = constant.adapted_to(dtypes)) {
      tensor = constants_.emplace_back(std::move(adapted))->get();
    }
    Device& device = *step_.placement.device;
    if (!parameter.follows_kernel() || device.is_host()) return tensor;
    constants_.push_back(copy_to(run_.queues, device, Tensor::from(tensor)->operand()));
    run_.queues.commit();
    return constants_.back()->get();
  }

  void list_inputs(const Node& node, int64_t count) {
    inputs_.resize(step_.inputs.size() * count);
    for (int at = 0; at < std::ssize(step_.inputs); ++at) {
      if (step_.inputs[at] == Schedule::kNone) continue;
      const od_tensor* shared =
          run_.definition.values[node.inputs[at]].constant ? constant_for(node, at) : nullptr;
      for (int64_t sample = 0; sample < count; ++sample) {
        inputs_[at * count + sample] =
            shared != nullptr ? shared : part_.slots[step_.inputs[at]][places_[sample]];
      }
    }
  }

  // A sample draws what it would in a call for the whole batch.
  const od_random_key* key_for(const Node& node) {
    if (run_.options.key == nullptr || !node.op().is(OD_OP_RANDOM)) return nullptr;
    key_ = read_sized(*run_.options.key, "od_random_key");
    for (const int64_t member : members_) {
      indices_.push_back(key_.indices != nullptr ? key_.indices[member] : member);
      if (key_.seeds != nullptr) seeds_.push_back(key_.seeds[member]);
    }
    key_.node = node.id;
    key_.indices = indices_.data();
    if (key_.seeds != nullptr) key_.seeds = seeds_.data();
    return &key_;
  }

  void call(const Node& node, int64_t count) {
    Device& device = *step_.placement.device;
    const std::span<Counts> counts = run_.context.counts;
    const CallContext context{
        .device = &device,
        .host_cache = run_.queues.host_cache(),
        .cancelled = run_.context.cancelled,
        .output_policy = this,
        .failed_samples = request_.keeps_good_samples ? &outcome_.failed : nullptr,
        .counts = counts.empty() ? nullptr : &counts[node.index]};
    std::optional<SerialLock::Turn> in_graph, in_op;
    if (node.op().is(OD_OP_SERIAL) && !SerialLock::is_in_turn()) {
      Queue* queue = device.is_host() ? nullptr : &run_.queues.on(device);
      in_graph.emplace(run_.graph.serial_lock(), queue);
      in_op.emplace(node.op().serial_lock(), queue);
    }
    context.check_wanted();
    list_inputs(node, count);
    if (auto found = node.finds_only_shapes ? find_shapes(node, inputs_, count) : std::nullopt) {
      store(step_.outputs[0], std::move(*found));
      outcome_.has_run = true;
      return;
    }
    // Nothing may fail between the call and the results' finding their owners.
    std::vector<od_tensor*> made(step_.outputs.size() * count);
    std::vector<Samples> outputs(step_.outputs.size());
    for (size_t at = 0; at < outputs.size(); ++at) {
      const bool is_whole = part_.size() == run_.batch_size;
      const auto given =
          is_whole ? results_.given_for(request_.step, step_.outputs[at]) : std::span<od_tensor*>();
      std::ranges::copy(given, &made[at * count]);
      outputs[at].is_shared = run_.definition.values[node.outputs[at]].is_per_batch;
      outputs[at].list.resize(outputs[at].is_shared ? 1 : count);
      if (given.empty()) outputs[at].owned.resize(outputs[at].list.size());
    }

    od_explanation* explanation = nullptr;
    auto options = sized<od_run_options>();
    const std::optional<DLDevice> of_stream = run_.queues.stream_device();
    if (of_stream && same(*of_stream, device.id())) options.stream = run_.options.stream;
    options.fallback = run_.options.fallback;
    options.key = key_for(node);
    options.explanation = run_.report ? &explanation : nullptr;
    rt::run(*node.prepared, count, inputs_.data(), static_cast<int>(step_.inputs.size()),
            made.data(), static_cast<int>(outputs.size()), &options, context);
    std::unique_ptr<CallReport> report(static_cast<CallReport*>(explanation));
    if (!outcome_.cuts.empty()) return;

    for (size_t at = 0; at < outputs.size(); ++at) {
      Samples& samples = outputs[at];
      for (size_t sample = 0; sample < samples.list.size(); ++sample) {
        samples.list[sample] = made[at * count + sample];
        if (!samples.owned.empty()) samples.owned[sample] = Tensor::take(made[at * count + sample]);
      }
    }
    for (size_t at = 0; at < outputs.size(); ++at) store(step_.outputs[at], std::move(outputs[at]));
    outcome_.has_run = true;
    if (!report) return;
    std::vector<Shape> shapes;
    shapes.reserve(outputs.size());
    for (const int slot : step_.outputs) shapes.emplace_back(View(part_.slots[slot][places_[0]]));
    run_.report->note_call(request_.step, std::move(report), std::move(shapes));
  }

  const GraphRun& run_;
  const Results& results_;
  DenseOutputs& dense_;
  Part& part_;
  const StepRequest& request_;
  const Schedule::Step& step_;
  const std::vector<int64_t> places_;  // in the part, of the samples that the step runs on
  std::vector<int64_t> members_;       // and in the batch
  std::vector<const od_tensor*> inputs_;
  std::vector<TensorPtr> constants_;
  od_random_key key_{};
  std::vector<uint64_t> indices_, seeds_;
  StepOutcome outcome_;
};

}  // namespace

StepOutcome run_step(const GraphRun& run, const Results& results, DenseOutputs& dense, Part& part,
                     const StepRequest& request) {
  return StepRun(run, results, dense, part, request).finish();
}

}  // namespace od::rt
