#include "graph/execution.hpp"

#include "dispatch/fallback.hpp"
#include "dispatch/inputs.hpp"
#include "dispatch/run.hpp"
#include "dispatch/shapes.hpp"
#include "graph/report.hpp"
#include "support/failure.hpp"
#include "support/stopwatch.hpp"
#include "tensor/batches.hpp"
#include "tensor/transfer.hpp"

namespace od::rt {
namespace {

using Node = Definition::Node;
using Step = Schedule::Step;

// A slot's samples. One stands for all.
struct Samples {
  Samples() = default;
  explicit Samples(std::vector<TensorPtr> tensors) : owned(std::move(tensors)) {
    for (const TensorPtr& tensor : owned) list.push_back(tensor->get());
  }

  const od_tensor* operator[](int64_t sample) const { return list[list.size() > 1 ? sample : 0]; }

  std::vector<const od_tensor*> list;
  std::vector<TensorPtr> owned;  // empty where they are lent
  // Of those that have no elements.
  std::vector<Shape> shapes;
  std::vector<od_tensor> hollow;
};

// For inputs that are shape-only. Nothing where the operator must run to know a shape.
std::optional<Samples> find_shapes(const Node& node, std::span<const od_tensor* const> inputs,
                                   int64_t count) {
  Samples found;
  found.shapes.resize(count);
  std::vector<od_shape*> results(count);
  std::ranges::transform(found.shapes, results.begin(), [](Shape& shape) { return &shape; });
  infer(*node.prepared, count, inputs.data(), static_cast<int>(node.inputs.size()), results.data(),
        1);
  found.hollow.reserve(count);
  for (Shape& shape : found.shapes) {
    if (!shape.known()) return std::nullopt;
    od_tensor& tensor = found.hollow.emplace_back();
    tensor.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    tensor.dl_tensor = {nullptr, host_device().id(), shape.ndim, shape.dtype, shape.dims, nullptr,
                        0};
    found.list.push_back(&tensor);
  }
  return found;
}

bool takes_call_dtype(const Parameter& parameter) {
  return parameter.dtypes == 0 || (parameter.dtypes & OD_ANY_DTYPE) == OD_ANY_DTYPE;
}

class Execution {
 public:
  Execution(const Graph& graph, int64_t batch_size, std::span<od_tensor*> outputs,
            const od_graph_options& options, const GraphContext& context)
      : graph_(graph),
        definition_(graph.optimised()),
        batch_size_(batch_size),
        outputs_(outputs),
        options_(options),
        context_(context),
        host_cache_(context.host_cache != nullptr ? context.host_cache
                                                  : &own_cache_.emplace(HostCache::Origin::kHeap)),
        queues_(options.stream, arena_, host_cache_) {
    options_.fallback = resolve_fallback(options.fallback);
    if (options.key != nullptr) key_ = read_sized(*options.key, "od_random_key");
  }

  void run(std::span<const od_tensor* const> inputs) {
    take_inputs(inputs);
    check_before_work();
    if (options_.account != nullptr)
      report_ = std::make_unique<GraphReport>(definition_, *schedule_);
    Stopwatch stopwatch;
    for (size_t at = 0; at < schedule_->steps.size() && batch_size_ > 0; ++at) {
      const Step& step = schedule_->steps[at];
      step.node == Schedule::kNone ? transfer(at) : call(at);
      for (const int slot : step.ended) slots_[slot] = {};
      if (context_.seconds.empty()) continue;
      const std::span<double> seconds = context_.seconds;
      (step.node == Schedule::kNone ? seconds.back()
                                    : seconds[definition_.nodes[step.node].index]) +=
          stopwatch.lap();
    }
    if (batch_size_ > 0) publish();
    if (report_) *options_.account = report_.release();
  }

 private:
  void take_inputs(std::span<const od_tensor* const> inputs) {
    RunDevices devices{nullptr, {}, (options_.flags & OD_GRAPH_LEAVE_OUTPUTS) != 0};
    const auto samples_of = [&](size_t input) {
      return inputs.subspan(input * batch_size_, batch_size_);
    };
    for (size_t at = 0; at < definition_.inputs.size(); ++at) {
      const std::string label =
          text("input '", definition_.values[definition_.inputs[at]].name, "'");
      try {
        devices.inputs.push_back(&check_samples(samples_of(at), label));
      } catch (...) {
        throw Failure::current().about("graph", context_.names_samples && batch_size_ > 1);
      }
    }
    devices.device = options_.device != nullptr ? &find_device(*options_.device)
                                                : &graph_.default_device(devices.inputs);
    schedule_ = &graph_.schedule(devices);
    slots_.resize(schedule_->slots.size());
    for (size_t at = 0; at < definition_.inputs.size(); ++at) {
      std::span<const od_tensor* const> given = samples_of(at);
      if (std::ranges::adjacent_find(given, std::not_equal_to()) == given.end()) {
        given = given.first(std::min<size_t>(given.size(), 1));
      }
      slots_[definition_.inputs[at]].list.assign(given.begin(), given.end());
    }
    for (size_t at = 0; at < definition_.values.size(); ++at) {
      if (const auto& constant = definition_.values[at].constant)
        slots_[at].list = {constant->view().get()};
    }
  }

  void check_before_work() {
    Device& device = *schedule_->devices.device;
    const std::optional<DLDevice> of_stream = queues_.stream_device();
    if (of_stream) {
      const auto is_there = [&](const Schedule::Slot& slot) {
        return same(slot.device->id(), *of_stream);
      };
      if (!device.is_host() && !same(device.id(), *of_stream) &&
          std::ranges::none_of(schedule_->slots, is_there)) {
        fail(OD_ERROR_VALUE, "graph: the stream is on ", device_name(*of_stream),
             ", but the run is on ", device.name());
      }
      queues_.on(find_device(*of_stream)).refuse_in_capture("running a graph of operators");
    }
    for (const Step& step : schedule_->steps) {
      if (!step.placement.is_fallback) continue;
      const Node& node = definition_.nodes[step.node];
      try {
        apply_fallback(options_.fallback, node.op(), device,
                       text("it has no ", device_type_name(device.id().device_type), " kernel"));
      } catch (...) {
        throw Failure::current().about(node.label());
      }
    }
    for (size_t at = 0; at < definition_.outputs.size(); ++at) {
      const std::span<od_tensor*> given = row_of(at);
      if (given.empty() && batch_size_ == 0) continue;
      if (batch_size_ == 0) fail(OD_ERROR_VALUE, "graph: the batch is empty; expected a sample");
      const auto missing = std::ranges::count(given, nullptr);
      if (missing == 0 || missing == std::ssize(given)) continue;
      fail(OD_ERROR_VALUE, "graph: output '", definition_.outputs[at].name,
           "' is given for some samples; give it for all or none");
    }
  }

  [[nodiscard]] int64_t samples_in(od_edge value) const {
    return definition_.values[value].is_per_batch ? 1 : batch_size_;
  }

  [[nodiscard]] bool is_result(int slot) const {
    return definition_.values[schedule_->slots[slot].value].producer >= 0;
  }

  // The caller's entries for an output.
  [[nodiscard]] std::span<od_tensor*> row_of(size_t output) const {
    return {outputs_.data() + output * batch_size_,
            static_cast<size_t>(samples_in(definition_.outputs[output].value))};
  }

  void transfer(size_t index) {
    const Step& step = schedule_->steps[index];
    Samples& moved = slots_[step.outputs[0]] =
        Samples(copy_batch(queues_, *step.placement.device, slots_[step.inputs[0]].list));
    queues_.commit();
    if (!report_) return;
    int64_t bytes = 0;
    for (const TensorPtr& tensor : moved.owned) bytes += tensor->info().bytes;
    report_->note_transfer(index, bytes);
  }

  // In the dtype and on the device where the node reads it.
  const od_tensor* constant_for(const Step& step, int input, std::vector<TensorPtr>& copies) {
    const Node& node = definition_.nodes[step.node];
    const Parameter& parameter = node.op().inputs()[input];
    od_dtypes dtypes = takes_call_dtype(parameter) ? 0 : parameter.dtypes;
    for (int at = 0; at < std::ssize(node.inputs) && dtypes == 0; ++at) {
      if (node.inputs[at] == OD_NO_EDGE || !takes_call_dtype(node.op().inputs()[at])) continue;
      const auto& other = definition_.values[node.inputs[at]].constant;
      if (!other || !other->adapts()) dtypes = bit_of(slots_[step.inputs[at]][0]->dl_tensor.dtype);
    }
    const Constant& constant = *definition_.values[node.inputs[input]].constant;
    const od_tensor* tensor = constant.view().get();
    if (TensorPtr adapted = constant.adapted_to(dtypes)) {
      tensor = copies.emplace_back(std::move(adapted))->get();
    }
    if (!parameter.follows_kernel() || step.placement.device->is_host()) return tensor;
    copies.push_back(copy_to(queues_, *step.placement.device, Tensor::from(tensor)->operand()));
    queues_.commit();
    return copies.back()->get();
  }

  // The caller's tensors for a result of the last step, which can overwrite nothing that is still
  // to be read. Otherwise none.
  [[nodiscard]] std::span<od_tensor*> given_for(const Step& step, int slot) const {
    const std::vector<int>& all = schedule_->outputs;
    if (&step != &schedule_->steps.back() || std::ranges::count(all, slot) != 1 ||
        !std::ranges::all_of(all, [this](int one) { return is_result(one); })) {
      return {};
    }
    const std::span<od_tensor*> given = row_of(std::ranges::find(all, slot) - all.begin());
    const bool fits =
        given[0] != nullptr && given[0]->version.major == DLPACK_MAJOR_VERSION &&
        same(home_of(given[0]->dl_tensor.device), schedule_->slots[slot].device->id());
    return fits ? given : std::span<od_tensor*>();
  }

  void call(size_t index) {
    const Node& node = definition_.nodes[schedule_->steps[index].node];
    try {
      call_node(index, node, node.runs_once ? 1 : batch_size_);
    } catch (...) {
      Failure failure = Failure::current();
      for (Cause& cause : failure.causes()) {
        if (node.runs_once) cause.sample = OD_NO_SAMPLE;
        cause.is_of_batch = node.op().outputs().any(OD_ARG_PER_BATCH);
      }
      throw std::move(failure).about(node.label(), context_.names_samples && batch_size_ > 1);
    }
  }

  void call_node(size_t index, const Node& node, int64_t count) {
    const Step& step = schedule_->steps[index];
    const CallContext context{step.placement.device, host_cache_, context_.cancelled};
    std::optional<SerialLock::Turn> in_graph, in_op;
    if (node.op().is(OD_OP_SERIAL) && !SerialLock::is_in_turn()) {
      Queue* queue =
          step.placement.device->is_host() ? nullptr : &queues_.on(*step.placement.device);
      in_graph.emplace(graph_.serial_lock(), queue);
      in_op.emplace(node.op().serial_lock(), queue);
    }
    context.check_wanted();
    std::vector<TensorPtr> constants;
    std::vector<const od_tensor*> inputs(step.inputs.size() * count);
    for (int at = 0; at < std::ssize(step.inputs); ++at) {
      if (step.inputs[at] == Schedule::kNone) continue;
      const od_tensor* shared = definition_.values[node.inputs[at]].constant
                                    ? constant_for(step, at, constants)
                                    : nullptr;
      for (int64_t sample = 0; sample < count; ++sample) {
        inputs[at * count + sample] = shared != nullptr ? shared : slots_[step.inputs[at]][sample];
      }
    }
    if (auto found = node.finds_only_shapes ? find_shapes(node, inputs, count) : std::nullopt) {
      slots_[step.outputs[0]] = std::move(*found);
      return;
    }
    std::vector<od_tensor*> made(step.outputs.size() * count);
    for (size_t at = 0; at < step.outputs.size(); ++at) {
      const std::span<od_tensor*> given = given_for(step, step.outputs[at]);
      std::ranges::copy(given, &made[at * count]);
      Samples& samples = slots_[step.outputs[at]];
      samples.list.resize(samples_in(node.outputs[at]));
      if (given.empty()) samples.owned.resize(samples.list.size());
    }

    od_explanation* account = nullptr;
    auto options = sized<od_run_options>();
    const std::optional<DLDevice> of_stream = queues_.stream_device();
    if (of_stream && same(*of_stream, step.placement.device->id()))
      options.stream = options_.stream;
    options.fallback = options_.fallback;
    key_.node = node.id;
    options.key = options_.key != nullptr ? &key_ : nullptr;
    options.explanation = report_ ? &account : nullptr;
    rt::run(*node.prepared, count, inputs.data(), static_cast<int>(step.inputs.size()), made.data(),
            static_cast<int>(step.outputs.size()), &options, context);

    std::unique_ptr<CallReport> explanation(static_cast<CallReport*>(account));
    for (size_t at = 0; at < step.outputs.size(); ++at) {
      Samples& samples = slots_[step.outputs[at]];
      for (size_t sample = 0; sample < samples.list.size(); ++sample) {
        samples.list[sample] = made[at * count + sample];
        if (!samples.owned.empty()) samples.owned[sample] = Tensor::take(made[at * count + sample]);
      }
    }
    if (!report_) return;
    std::vector<Shape> results;
    results.reserve(step.outputs.size());
    for (const int slot : step.outputs) results.emplace_back(View(slots_[slot][0]));
    report_->note_call(index, std::move(explanation), std::move(results));
  }

  // Each output is the caller's alone, so an input, a constant or a repeated one is copied.
  void publish() {
    std::vector<std::vector<TensorPtr>> results(definition_.outputs.size());
    for (size_t at = 0; at < results.size(); ++at) {
      const int slot = schedule_->outputs[at];
      const std::span<od_tensor*> row = row_of(at);
      Samples& samples = slots_[slot];
      if (row[0] != nullptr && row[0] == samples[0] && is_result(slot)) continue;
      if (row[0] == nullptr && samples.owned.size() == row.size()) {
        results[at].swap(samples.owned);
        continue;
      }
      if (row[0] != nullptr && !samples.owned.empty()) continue;
      std::vector<const od_tensor*> all(row.size());
      for (size_t sample = 0; sample < all.size(); ++sample) all[sample] = samples[sample];
      results[at] = copy_batch(queues_, *schedule_->slots[slot].device, all);
    }
    queues_.commit();
    for (size_t at = 0; at < results.size(); ++at) fill_given(at, results[at]);
    for (size_t at = 0; at < results.size(); ++at) {
      const std::span<od_tensor*> row = row_of(at);
      if (row[0] == nullptr)
        std::ranges::transform(results[at], row.begin(),
                               [](TensorPtr& result) { return Tensor::give(std::move(result)); });
    }
  }

  void fill_given(size_t output, const std::vector<TensorPtr>& copies) {
    const std::span<od_tensor*> row = row_of(output);
    const Samples& samples = slots_[schedule_->outputs[output]];
    for (int64_t sample = 0; sample < std::ssize(row) && row[0] != nullptr; ++sample) {
      const od_tensor* result = copies.empty() ? samples[sample] : copies[sample]->get();
      try {
        if (result != row[sample]) checked_copy(row[sample], result, options_.stream);
      } catch (...) {
        throw Failure::current().about(
            text("graph: output '", definition_.outputs[output].name, "'"));
      }
    }
  }

  const Graph& graph_;
  const Definition& definition_;
  const int64_t batch_size_;
  const std::span<od_tensor*> outputs_;
  od_graph_options options_;
  const GraphContext& context_;
  od_random_key key_{};
  std::optional<HostCache> own_cache_;
  HostCache* host_cache_;
  Arena arena_;
  Queues queues_;
  const Schedule* schedule_ = nullptr;
  std::vector<Samples> slots_;
  std::unique_ptr<GraphReport> report_;
};

}  // namespace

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

void run_graph(const Graph& graph, int64_t batch_size, std::span<const od_tensor* const> inputs,
               std::span<od_tensor*> outputs, const od_graph_options& options,
               const GraphContext& context) {
  Execution(graph, batch_size, outputs, options, context).run(inputs);
}

}  // namespace od::rt
