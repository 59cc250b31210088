#include "loader/assembly.hpp"

#include <map>

#include "graph/execution.hpp"
#include "support/stopwatch.hpp"
#include "tensor/batches.hpp"

namespace od::rt {
namespace {

// Whether the sample itself is at fault. A callback's exception is its author's to see.
bool is_skippable(const Cause& cause) {
  return !cause.payload && !cause.is_of_batch &&
         (cause.code == OD_ERROR_DATA || cause.code == OD_ERROR_VALUE ||
          cause.code == OD_ERROR_IO || cause.code == OD_ERROR_NOT_FOUND);
}

class Assembly {
 public:
  Assembly(const PassContext& context, DrawnBatch draw, StageTimes& times)
      : context_(context),
        loader_(context.loader),
        graph_(loader_.graph()),
        draw_(std::move(draw)),
        count_(std::ssize(draw_.samples)),
        attempts_(count_),
        times_(times) {}

  std::unique_ptr<Batch> finish() && {
    while (true) {
      replace_bad_samples();
      try {
        return run();
      } catch (...) {
        blame(Failure::current());
      }
    }
  }

 private:
  void blame(Failure failure) {
    std::vector<Cause>& causes = failure.causes();
    if (std::ranges::count(causes, OD_NO_SAMPLE, &Cause::sample) != 0) {
      for (Cause& cause : causes) {
        if (cause.sample != OD_NO_SAMPLE) cause = draw_.samples[cause.sample].blame(cause);
      }
      throw Failure(std::move(causes));
    }
    for (Cause& cause : causes) draw_.samples[cause.sample].problem = std::move(cause);
  }

  void replace_bad_samples() {
    std::vector<Cause> fatal;
    for (const Sample& sample : draw_.samples) {
      if (!sample.problem || (loader_.has(OD_LOADER_SKIP) && is_skippable(*sample.problem)))
        continue;
      Cause& cause = fatal.emplace_back(sample.blame(*sample.problem));
      // What it is compared with may be the odd one.
      const Sample& first = draw_.samples[0];
      if ((cause.is_of_batch || cause.code == OD_ERROR_TYPE) && !first.problem &&
          !first.path.empty()) {
        cause.message += text("; the batch's first sample is ", first.path);
      }
    }
    if (!fatal.empty()) throw Failure(std::move(fatal));
    Stopwatch stopwatch;
    for (int64_t slot = 0; slot < count_; ++slot) {
      Sample& sample = draw_.samples[slot];
      if (sample.problem && attempts_[slot] == 0) skipped_.emplace(slot, sample);
      while (sample.problem) replace(slot);
    }
    times_.reading() += stopwatch.lap();
  }

  // A graph that fails on every sample must not go through the whole shard for each.
  void replace(int64_t slot) {
    const int64_t most = std::max<int64_t>(2048, 16 * count_);
    CallContext{.cancelled = &context_.cancelled}.check_wanted();
    std::optional<Sample> other;
    if (replacements_++ < most) other = draw_.substitute(slot, attempts_[slot]++);
    if (!other) {
      const Sample& first = skipped_.at(slot);
      Cause cause = first.blame(first.problem.value_or(Cause()));
      cause.message += "; and no good sample was found to replace it";
      throw Failure({std::move(cause)});
    }
    other->read(loader_.source().base());
    draw_.samples[slot] = std::move(*other);
  }

  // Field by field.
  [[nodiscard]] std::vector<const od_tensor*> list_fields(size_t num_inputs) const {
    const size_t width = draw_.samples[0].fields.size();
    std::vector<const od_tensor*> table(width * count_);
    for (int64_t slot = 0; slot < count_; ++slot) {
      const auto& fields = draw_.samples[slot].fields;
      if (fields.size() != width || width < num_inputs) {
        throw Error(OD_ERROR_TYPE,
                    text("it has ", fields.size(), fields.size() == 1 ? " field" : " fields",
                         width < num_inputs ? text(", but the graph has ", num_inputs, " inputs")
                                            : text(", but the batch's first sample has ", width)),
                    slot);
      }
      for (size_t at = 0; at < width; ++at) table[at * count_ + slot] = fields[at]->get();
    }
    return table;
  }

  std::unique_ptr<Batch> run() {
    const size_t num_inputs = graph_ != nullptr ? graph_->definition().inputs.size() : 0;
    const std::vector<const od_tensor*> table = list_fields(num_inputs);
    const auto field = [&](size_t at) { return std::span(table).subspan(at * count_, count_); };
    std::vector<Device*> homes(table.size() / count_);
    for (size_t at = 0; at < homes.size(); ++at)
      homes[at] = &check_samples(field(at), text("field ", at));
    Device* device = loader_.device();
    if (device == nullptr) {
      device = graph_ != nullptr ? &graph_->default_device(std::span(homes).first(num_inputs))
                                 : homes[0];
    }

    auto batch = std::make_unique<Batch>(context_.order.epoch);
    std::vector<uint64_t> indices(count_);
    std::ranges::transform(draw_.samples, indices.begin(), &Sample::index);
    batch->position = draw_.end;
    batch->set_indices(std::move(indices));
    for (const auto& [slot, sample] : skipped_)
      batch->add_skip(sample, sample.problem.value_or(Cause()));

    std::optional<Device::SideStream> side;
    const od_stream stream{sizeof(od_stream), device->id(),
                           device->is_host() ? nullptr : side.emplace(*device).handle(), 0};
    Queues queues(&stream, thread_blocks(), &context_.host_cache);
    auto results = graph_ != nullptr
                       ? run_graph_on(std::span(table).first(num_inputs * count_), *batch, stream)
                       : std::vector<std::vector<TensorPtr>>();
    Stopwatch stopwatch;
    for (size_t at = 0; at < results.size(); ++at) {
      batch->add_field(queues, std::move(results[at]),
                       (graph_->desc().outputs[at]->flags & OD_ARG_PER_BATCH) != 0);
    }
    for (size_t at = num_inputs; at < homes.size(); ++at) {
      batch->add_field(queues, copy_batch(queues, *device, field(at)), false);
    }
    times_.transfers() += stopwatch.lap();
    if (!device->is_host()) queues.on(*device).fence()->wait_on_host();
    times_.device() += stopwatch.lap();
    return batch;
  }

  std::vector<std::vector<TensorPtr>> run_graph_on(std::span<const od_tensor* const> inputs,
                                                   const Batch& batch, const od_stream& stream) {
    std::vector<uint64_t> indices(count_);
    for (int64_t at = 0; at < count_; ++at)
      indices[at] = context_.order.random_index(draw_.samples[at].index);
    const od_random_key key{
        sizeof(od_random_key), context_.order.seed, batch.epoch, 0, indices.data(), nullptr};
    const od_graph_options options{sizeof(od_graph_options),
                                   &stream.device,
                                   &stream,
                                   &key,
                                   nullptr,
                                   loader_.options().fallback,
                                   0};
    std::vector<std::vector<TensorPtr>> results(graph_->definition().outputs.size());
    for (std::vector<TensorPtr>& samples : results) samples.reserve(count_);
    std::vector<od_tensor*> made(results.size() * count_);
    run_graph(*graph_, count_, inputs, made, options,
              {&context_.host_cache, &context_.cancelled, times_.of_graph(), false});
    for (size_t at = 0; at < made.size(); ++at) {
      if (made[at] != nullptr) results[at / count_].push_back(Tensor::take(made[at]));
    }
    return results;
  }

  const PassContext& context_;
  const Loader& loader_;
  const Graph* graph_;
  DrawnBatch draw_;
  const int64_t count_;
  std::vector<int64_t> attempts_;
  int64_t replacements_ = 0;
  std::map<int64_t, Sample> skipped_;  // by slot
  StageTimes& times_;
};

}  // namespace

std::unique_ptr<Batch> assemble(const PassContext& context, DrawnBatch draw, StageTimes& times) {
  return Assembly(context, std::move(draw), times).finish();
}

}  // namespace od::rt
