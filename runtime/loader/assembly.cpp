#include "loader/assembly.hpp"

#include "graph/checks.hpp"
#include "graph/execution.hpp"
#include "graph/part.hpp"
#include "support/stopwatch.hpp"
#include "support/thread_pool.hpp"
#include "tensor/batches.hpp"

namespace od::rt {
namespace {

class Assembly final : GraphInputs {
 public:
  Assembly(const PassContext& context, DrawnBatch draw, Substitution substitution,
           StageTimes& times)
      : context_(context),
        loader_(context.loader),
        graph_(loader_.graph()),
        num_inputs_(graph_ != nullptr ? graph_->definition().inputs.size() : 0),
        draw_(std::move(draw)),
        count_(std::ssize(draw_.samples)),
        random_indices_(count_),
        substitution_(std::move(substitution)),
        times_(times) {}

  // The graph has most bad samples replaced as it runs. One that fails in or after a step for the
  // whole batch has changed the others' results, and then all run again.
  std::unique_ptr<Batch> finish() && {
    while (true) {
      try {
        return run();
      } catch (const Blamed&) {
        throw;
      } catch (...) {
        blame(Failure::current().causes());
      }
    }
  }

 private:
  // Files that the readers had no room for are read now, a part of the batch at a time.
  int64_t open(int64_t begin) override {
    std::span<Sample> rest = std::span(draw_.samples).subspan(begin);
    if (std::ranges::any_of(rest, &Sample::lacks_file)) {
      Stopwatch stopwatch;
      std::vector<int64_t> sizes(rest.size());
      std::ranges::transform(rest, sizes.begin(), &Sample::file_bytes);
      if (num_inputs_ > 0) rest = rest.first(even_cuts(sizes, context_.file_bytes).front());
      FileMemory memory(loader_.upload_device());
      parallel_for(std::ssize(rest), 1, [&](int64_t first, int64_t end) {
        for (; first < end; ++first) rest[first].read(loader_.source().base(), memory);
      });
      times_.reading() += stopwatch.lap();
    }
    replace_bad_samples();
    return begin + std::ssize(rest);
  }

  [[nodiscard]] const od_tensor* at(size_t input, int64_t sample) const override {
    return draw_.samples[sample].fields[input].tensor->get();
  }

  void release_first(int64_t begin, int64_t end) override {
    for (Sample& sample : std::span(draw_.samples).subspan(begin, end - begin)) {
      if (!sample.fields[0].path.empty()) sample.fields[0].tensor = nullptr;
    }
  }

  [[nodiscard]] bool replaces() const override { return loader_.has(OD_LOADER_SKIP); }

  void replace(std::vector<Cause>& causes) override {
    blame(causes);
    replace_bad_samples();
  }

  void blame(std::vector<Cause>& causes) {
    if (std::ranges::count(causes, OD_NO_SAMPLE, &Cause::sample) != 0) {
      for (Cause& cause : causes) {
        if (cause.sample != OD_NO_SAMPLE) cause = draw_.samples[cause.sample].blame(cause);
      }
      throw Blamed(std::move(causes));
    }
    for (Cause& cause : causes) draw_.samples[cause.sample].problem = std::move(cause);
  }

  void replace_bad_samples() {
    Stopwatch stopwatch;
    while (replaces() && Substitution::is_wanted(draw_.samples)) {
      if (context_.cancelled) fail(OD_ERROR_FAILED, "the pass was cancelled");
      FileMemory memory(nullptr);
      for (Sample* other : substitution_.replace_bad(draw_))
        other->read(loader_.source().base(), memory);
    }
    check_problems();
    for (int64_t slot = 0; slot < count_; ++slot) {
      const Sample& sample = draw_.samples[slot];
      random_indices_[slot] = context_.order.random_index(sample.place.value_or(sample.index));
    }
    times_.reading() += stopwatch.lap();
    check_widths();
    match_empty_lists();
  }

  void check_problems() const {
    std::vector<Cause> fatal;
    for (const Sample& sample : draw_.samples) {
      if (!sample.problem || (replaces() && is_skippable(*sample.problem))) continue;
      Cause& cause = fatal.emplace_back(sample.blame(*sample.problem));
      // What it is compared with may be the odd one.
      const Sample& first = draw_.samples[0];
      if ((cause.is_of_batch || cause.code == OD_ERROR_TYPE) && !first.problem &&
          !first.name().empty()) {
        cause.message += text("; the batch's first sample is ", first.name());
      }
    }
    if (!fatal.empty()) throw Blamed(std::move(fatal));
  }

  void check_widths() const {
    const size_t width = draw_.samples[0].fields.size();
    for (int64_t slot = 0; slot < count_; ++slot) {
      const size_t own = draw_.samples[slot].fields.size();
      if (own == width && width >= num_inputs_) continue;
      throw Error(OD_ERROR_TYPE,
                  text("it has ", own, own == 1 ? " field" : " fields",
                       width < num_inputs_ ? text(", but the graph has ", num_inputs_, " inputs")
                                           : text(", but the batch's first sample has ", width)),
                  slot);
    }
  }

  // An array without rows takes the dtype of the other samples. An empty list, which has no further
  // axes of its own, takes theirs too.
  void match_empty_lists() {
    for (size_t index = 0; index < draw_.samples[0].fields.size(); ++index) {
      const auto is_empty = [index](const Sample& sample) {
        const Field& field = sample.fields[index];
        return field.tensor && field.path.empty() && field.kind == OD_FIELD_ARRAY &&
               View(field.tensor->get()).rank() > 0 && View(field.tensor->get()).shape(0) == 0;
      };
      const Field& full = std::ranges::min_element(draw_.samples, {}, is_empty)->fields[index];
      if (!full.tensor || full.kind != OD_FIELD_ARRAY || View(full.tensor->get()).rank() == 0)
        continue;
      Shape shape(View(full.tensor->get()));
      if (std::exchange(shape.dims[0], 0) == 0) continue;
      for (Sample& sample : draw_.samples) {
        if (!is_empty(sample)) continue;
        std::shared_ptr<const Tensor>& empty = sample.fields[index].tensor;
        const View own = empty->get();
        const Shape matched = own.rank() > 1 ? Shape(shape.dtype, own.shape()) : shape;
        if (same_shapes(matched, Shape(own))) continue;
        Queues none(nullptr, thread_blocks());
        unmatched_.push_back(empty);
        empty = make_tensor(none, find_device(full.tensor->info().device), matched);
      }
    }
  }

  // The loader's; or else that which the first sample suggests.
  Device& find_home() {
    if (loader_.device() != nullptr) return *loader_.device();
    std::vector<Device*> homes;
    for (const Field& field : draw_.samples[0].fields)
      homes.push_back(field.tensor ? &find_device(field.tensor->info().device) : &host_device());
    return graph_ != nullptr ? graph_->default_device(std::span(homes).first(num_inputs_))
                             : *homes[0];
  }

  std::unique_ptr<Batch> run() {
    (void)open(0);
    Device& device = find_home();
    std::optional<Device::SideStream> side;
    const od_stream stream{sizeof(od_stream), device.id(),
                           device.is_host() ? nullptr : side.emplace(device).handle(), 0};
    Queues queues(&stream, thread_blocks(), &context_.host_cache);
    auto results = graph_ != nullptr ? run_graph_on(stream) : std::vector<std::vector<TensorPtr>>();

    Stopwatch stopwatch;
    auto batch = std::make_unique<Batch>(context_.order.epoch);
    std::vector<uint64_t> indices(count_);
    std::ranges::transform(draw_.samples, indices.begin(), &Sample::index);
    batch->set_indices(std::move(indices));
    batch->position = draw_.end;
    for (const auto& [slot, sample] : substitution_.skipped())
      batch->add_skip(sample, sample.problem.value_or(Cause()));
    for (size_t index = 0; index < results.size(); ++index) {
      batch->add_field(queues, std::move(results[index]),
                       (graph_->desc().outputs[index]->flags & OD_ARG_PER_BATCH) != 0);
    }
    for (size_t index = num_inputs_; index < draw_.samples[0].fields.size(); ++index) {
      const auto is_array = [&](const Sample& one) {
        return one.fields[index].kind == OD_FIELD_ARRAY;
      };
      if (!std::ranges::all_of(draw_.samples, is_array)) {
        batch->add_as_given(draw_.samples, index);
        continue;
      }
      std::vector<const od_tensor*> field(count_);
      for (int64_t slot = 0; slot < count_; ++slot) field[slot] = at(index, slot);
      (void)check_samples(field, text("field ", index));
      batch->add_field(queues, copy_batch(queues, device, field), false);
    }
    times_.transfers() += stopwatch.lap();
    if (!device.is_host()) queues.on(device).fence()->wait_on_host();
    times_.device() += stopwatch.lap();
    return batch;
  }

  std::vector<std::vector<TensorPtr>> run_graph_on(const od_stream& stream) {
    const ShardOrder& order = context_.order;
    const od_random_key key{sizeof(od_random_key),  order.seed, order.epoch, 0,
                            random_indices_.data(), nullptr};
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
    run_graph(*graph_, count_, *this, made, options,
              {.host_cache = &context_.host_cache,
               .cancelled = &context_.cancelled,
               .seconds = times_.of_graph(),
               .counts = times_.counts(),
               .names_samples = false,
               .part_bytes = context_.part_bytes,
               .waits_for_parts = true});
    for (size_t index = 0; index < made.size(); ++index) {
      if (made[index] != nullptr) results[index / count_].push_back(Tensor::take(made[index]));
    }
    return results;
  }

  const PassContext& context_;
  const Loader& loader_;
  const Graph* graph_;
  const size_t num_inputs_;
  DrawnBatch draw_;
  const int64_t count_;
  std::vector<uint64_t> random_indices_;
  Substitution substitution_;
  // A graph that is running when a sample is replaced may still read these.
  std::vector<std::shared_ptr<const Tensor>> unmatched_;
  StageTimes& times_;
};

}  // namespace

std::unique_ptr<Batch> assemble(const PassContext& context, DrawnBatch draw,
                                Substitution substitution, StageTimes& times) {
  return Assembly(context, std::move(draw), std::move(substitution), times).finish();
}

}  // namespace od::rt
