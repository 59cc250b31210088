#include "graph/execution.hpp"

#include <numeric>

#include "dispatch/fallback.hpp"
#include "graph/checks.hpp"
#include "graph/steps.hpp"
#include "support/sized.hpp"
#include "support/stopwatch.hpp"

namespace od::rt {
namespace {

using Step = Schedule::Step;

std::vector<int64_t> places(int64_t begin, int64_t end) {
  std::vector<int64_t> all(end - begin);
  std::iota(all.begin(), all.end(), begin);
  return all;
}

od_graph_options resolved(od_graph_options options) {
  options.fallback = resolve_fallback(options.fallback);
  if (options.key != nullptr) (void)read_sized(*options.key, "od_random_key");
  return options;
}

// A step that needs the whole batch ends a stretch of steps in which samples are independent.
class GraphExecution {
 public:
  GraphExecution(const Graph& graph, int64_t batch_size, GraphInputs& inputs,
                 std::span<od_tensor*> outputs, const od_graph_options& options,
                 const GraphContext& context)
      : inputs_(inputs),
        queues_(options.stream, arena_,
                context.host_cache != nullptr ? context.host_cache
                                              : &own_cache_.emplace(HostCache::Origin::kHeap)),
        run_{graph, graph.optimised(), batch_size, resolved(options), context, queues_},
        results_(run_, outputs),
        dense_(run_) {}

  void run() {
    Part first = load(places(0, inputs_.open(0)));
    check_devices(run_);
    results_.check();
    if (run_.options.account != nullptr)
      run_.report = std::make_unique<GraphReport>(run_.definition, *run_.schedule);
    if (run_.batch_size > 0) {
      Part batch = run_first_stretch(std::move(first));
      for (size_t from = stretch_end(0); from < steps().size();) {
        const size_t to = std::max(from + 1, stretch_end(from));
        advance(batch, from, to, false);
        from = to;
      }
      if (is_divided_) dense_.finish(batch);
      results_.publish(batch);
    }
    if (run_.report) *run_.options.account = run_.report.release();
  }

 private:
  [[nodiscard]] const std::vector<Step>& steps() const { return run_.schedule->steps; }

  [[nodiscard]] size_t stretch_end(size_t from) const {
    return std::find_if(steps().begin() + from, steps().end(),
                        [](const Step& step) { return step.needs_whole_batch; }) -
           steps().begin();
  }

  // Samples that have run no step. The first of all decide the schedule.
  Part load(std::vector<int64_t> members) {
    const Definition& definition = run_.definition;
    Part part{std::move(members), std::vector<Samples>(definition.values.size())};
    RunDevices devices{nullptr, {}, (run_.options.flags & OD_GRAPH_LEAVE_OUTPUTS) != 0};
    for (size_t at = 0; at < definition.inputs.size(); ++at) {
      std::vector<const od_tensor*>& list = part.slots[definition.inputs[at]].list;
      list.reserve(part.size());
      for (const int64_t member : part.members) list.push_back(inputs_.at(at, member));
      const std::string label = text("input '", definition.values[definition.inputs[at]].name, "'");
      try {
        const Device* home = devices.inputs.emplace_back(&check_samples(list, label));
        if (run_.schedule != nullptr && home != run_.schedule->devices.inputs[at]) {
          throw Error(OD_ERROR_VALUE,
                      text(label, " is on ", home->name(), ", but its first sample is not"), 0);
        }
      } catch (...) {
        throw run_.about("graph", part.members, Failure::current());
      }
    }
    if (run_.schedule == nullptr) {
      const DLDevice* named = run_.options.device;
      devices.device =
          named != nullptr ? &find_device(*named) : &run_.graph.default_device(devices.inputs);
      run_.schedule = &run_.graph.schedule(devices);
    }
    part.slots.resize(run_.schedule->slots.size());
    for (size_t at = 0; at < definition.values.size(); ++at) {
      if (const auto& constant = definition.values[at].constant) {
        part.slots[at].list = {constant->view().get()};
        part.slots[at].is_shared = true;
      }
    }
    return part;
  }

  [[nodiscard]] bool needs_first_input_from(size_t from) const {
    const auto has_it = [&](const std::vector<int>& slots) {
      return run_.definition.inputs.empty() ||
             std::ranges::count(slots, run_.definition.inputs[0]) != 0;
    };
    return has_it(run_.schedule->outputs) ||
           std::any_of(steps().begin() + from, steps().end(),
                       [&](const Step& step) { return has_it(step.inputs); });
  }

  // As the inputs come. Only here can a sample be replaced without changing another's results.
  Part run_first_stretch(Part part) {
    const size_t end = stretch_end(0);
    advance(part, 0, end, inputs_.replaces());
    if (part.size() == run_.batch_size) return part;
    Part batch{places(0, run_.batch_size), part.subset(0, 0).slots};
    while (true) {
      const int64_t begin = part.members.front(), next = part.members.back() + 1;
      join(batch, std::move(part));
      if (!needs_first_input_from(end)) inputs_.release_first(begin, next);
      if (next == run_.batch_size) return batch;
      part = load(places(next, inputs_.open(next)));
      advance(part, 0, end, inputs_.replaces());
    }
  }

  // Runs the steps from `from` to before `to`.
  void advance(Part& part, size_t from, size_t to, bool replaces) {  // NOLINT(misc-no-recursion)
    for (size_t at = from; at < to;) {
      StepOutcome outcome = attempt(part, {at, to, replaces});
      if (!outcome.cuts.empty()) {
        for (int64_t begin = 0; const int64_t end : outcome.cuts) {
          Part some = part.subset(std::exchange(begin, end), end);
          advance(some, at, to, replaces);
          join(part, std::move(some));
        }
        for (; at < to; ++at) part.free(steps()[at].ended);
      }
      if (outcome.has_run) part.free(steps()[at++].ended);
      if (outcome.failed.empty()) continue;
      Part others = substitutes_for(outcome.failed);
      if (others.size() == part.size()) {
        part = std::move(others);
        at = 0;
      } else {
        advance(others, 0, at, true);
        is_divided_ = true;
        part.adopt(std::move(others));
      }
    }
  }

  StepOutcome attempt(Part& part, const StepRequest& request) {
    Stopwatch stopwatch;
    StepOutcome outcome;
    try {
      outcome = run_step(run_, results_, dense_, part, request);
    } catch (Failure& failure) {
      if (!request.keeps_good_samples ||
          std::ranges::count(failure.causes(), OD_NO_SAMPLE, &Cause::sample) != 0)
        throw;
      outcome.failed = std::move(failure.causes());
    }
    if (const std::span<double> seconds = run_.context.seconds; !seconds.empty()) {
      const int node = steps()[request.step].node;
      (node == Schedule::kNone ? seconds.back() : seconds[run_.definition.nodes[node].index]) +=
          stopwatch.lap();
    }
    return outcome;
  }

  Part substitutes_for(std::vector<Cause>& failed) {
    std::vector<int64_t> members(failed.size());
    std::ranges::transform(failed, members.begin(), &Cause::sample);
    std::ranges::sort(members);
    members.erase(std::ranges::unique(members).begin(), members.end());
    inputs_.replace(failed);
    return load(std::move(members));
  }

  void join(Part& whole, Part part) {
    is_divided_ = true;
    whole.adopt(std::move(part));
    Device& device = *run_.schedule->devices.device;
    if (run_.context.waits_for_parts && !device.is_host())
      queues_.on(device).fence()->wait_on_host();
  }

  GraphInputs& inputs_;
  std::optional<HostCache> own_cache_;
  Arena arena_;
  Queues queues_;
  GraphRun run_;
  const Results results_;
  DenseOutputs dense_;
  bool is_divided_ = false;
};

class GivenInputs final : public GraphInputs {
 public:
  GivenInputs(std::span<const od_tensor* const> tensors, int64_t batch_size)
      : tensors_(tensors), batch_size_(batch_size) {}

  int64_t open(int64_t /*begin*/) override { return batch_size_; }
  [[nodiscard]] const od_tensor* at(size_t input, int64_t sample) const override {
    return tensors_[input * batch_size_ + sample];
  }

 private:
  std::span<const od_tensor* const> tensors_;
  int64_t batch_size_;
};

}  // namespace

void run_graph(const Graph& graph, int64_t batch_size, std::span<const od_tensor* const> inputs,
               std::span<od_tensor*> outputs, const od_graph_options& options) {
  GivenInputs given(inputs, batch_size);
  run_graph(graph, batch_size, given, outputs, options, {});
}

void run_graph(const Graph& graph, int64_t batch_size, GraphInputs& inputs,
               std::span<od_tensor*> outputs, const od_graph_options& options,
               const GraphContext& context) {
  GraphExecution(graph, batch_size, inputs, outputs, options, context).run();
}

}  // namespace od::rt
