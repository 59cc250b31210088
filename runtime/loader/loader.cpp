#include "loader/loader.hpp"

#include "dispatch/fallback.hpp"
#include "loader/file_source.hpp"
#include "support/process.hpp"
#include "support/sized.hpp"

namespace od::rt {
namespace {

// A GPU spends most of a batch's time on a few threads, such as those of the slowest JPEG.
constexpr int32_t kPrefetchOnHost = 2, kPrefetchOnDevice = 4, kMostPrefetch = 1024;

od_loader_options checked(od_loader_options options, const Source& source) {
  if (options.batch_size < 1 || options.batch_size > INT32_MAX) {
    fail(OD_ERROR_VALUE, "the batch size is ", options.batch_size, "; expected 1 to ", INT32_MAX);
  }
  constexpr uint64_t kPadding = OD_LOADER_PAD | OD_LOADER_NO_PAD;
  check_flags(options.flags,
              OD_LOADER_SHUFFLE | OD_LOADER_DROP_LAST | OD_LOADER_SKIP | kPadding |
                  OD_LOADER_SOURCE_IS_SHARD,
              "od_loader_options");
  if ((options.flags & kPadding) == kPadding) {
    fail(OD_ERROR_VALUE, "the flags have both OD_LOADER_PAD and OD_LOADER_NO_PAD");
  }
  if (options.num_shards == 0) options.num_shards = 1;
  if (options.shard < 0 || options.shard >= options.num_shards) {
    fail(OD_ERROR_VALUE, "the shard is ", options.shard, " of ", options.num_shards,
         "; expected one from 0 to the number of shards less 1");
  }
  if (options.prefetch == 0) {
    const bool is_host = options.device == nullptr || options.device->device_type == kDLCPU;
    options.prefetch = is_host ? kPrefetchOnHost : kPrefetchOnDevice;
  }
  if (options.prefetch < 1 || options.prefetch > kMostPrefetch) {
    fail(OD_ERROR_VALUE, "prefetch is ", options.prefetch, "; expected 1 to ", kMostPrefetch);
  }
  if ((options.flags & OD_LOADER_SHUFFLE) != 0 && source.size() == Source::kUnknownSize) {
    fail(OD_ERROR_VALUE, "a source without a length cannot be shuffled; have it shuffle itself");
  }
  options.fallback = resolve_fallback(options.fallback);
  options.device = nullptr;
  return options;
}

}  // namespace

Loader::Loader(Source& source, Graph* graph, const od_loader_options& options)
    : source_(&source),
      graph_(graph),
      options_(checked(options, source)),
      device_(options.device != nullptr ? &find_device(*options.device) : nullptr),
      generation_(fork_generation()),
      progress_({sizeof(od_loader_state), options.seed, 0, source.size(), 0, options_.num_shards,
                 options.flags & OD_LOADER_SHUFFLE}),
      totals_{StageTimes(graph)} {
  const auto* files = dynamic_cast<const FileSource*>(&source);
  const size_t inputs = graph != nullptr ? graph->definition().inputs.size() : 0;
  if (files != nullptr && inputs > (files->has_labels() ? 2 : 1)) {
    fail(OD_ERROR_TYPE, "the graph has ", inputs,
         " inputs, but the source gives only a file's bytes",
         files->has_labels() ? " and its label" : "");
  }
}

ShardOrder Loader::order_of(const od_loader_state& state) const {
  const bool shuffles = (state.flags & OD_LOADER_SHUFFLE) != 0;
  return {.seed = state.seed,
          .epoch = state.epoch,
          .shard = options_.shard,
          .num_shards = options_.num_shards,
          .shuffles = shuffles,
          .pads = has(OD_LOADER_PAD) || (shuffles && !has(OD_LOADER_NO_PAD)),
          .source_is_shard = has(OD_LOADER_SOURCE_IS_SHARD)};
}

// In a forked child the lock may be held for good, and no other thread uses the loader.
int64_t Loader::length() const {
  if (source_->size() == Source::kUnknownSize) return Source::kUnknownSize;
  return order_of(is_inherited() ? progress_.next_state() : next_state())
      .batches_in(source_->size(), options_.batch_size, has(OD_LOADER_DROP_LAST));
}

bool Loader::is_inherited() const { return generation_ != fork_generation(); }

void Loader::check_process() const {
  if (!is_inherited()) return;
  fail(OD_ERROR_UNSUPPORTED,
       "a loader cannot be used after a fork, since its threads are its parent's; make it in the "
       "child");
}

void Loader::set_epoch(uint32_t epoch) {
  const std::scoped_lock lock(mutex_);
  progress_.set_epoch(epoch);
}

od_loader_state Loader::state() const {
  const std::scoped_lock lock(mutex_);
  return progress_.state();
}

od_loader_state Loader::next_state() const {
  const std::scoped_lock lock(mutex_);
  return progress_.next_state();
}

void Loader::set_state(const od_loader_state& state) {
  check_flags(state.flags, OD_LOADER_SHUFFLE, "od_loader_state");
  const int64_t size = source_->size();
  const auto describe = [](int64_t samples) {
    return samples == Source::kUnknownSize ? text("no length") : text(samples, " samples");
  };
  // Without shuffling, a position is the same whether or not the length was known.
  const bool was_iterated = state.source_size == Source::kUnknownSize && state.flags == 0;
  if (state.position != 0 && state.source_size != size && !was_iterated) {
    fail(OD_ERROR_VALUE, "the state is within an epoch of a source with ",
         describe(state.source_size), ", but this source has ", describe(size));
  }
  if (state.position != 0 && state.num_shards != options_.num_shards) {
    fail(OD_ERROR_VALUE, "the state is within an epoch of ", state.num_shards,
         " shards, but this loader has ", options_.num_shards);
  }
  const int64_t count = order_of(state).rounds_in(size);
  if (state.position < 0 || (size != Source::kUnknownSize && state.position > count)) {
    fail(OD_ERROR_VALUE, "the state's position, ", state.position, ", is outside the epoch");
  }
  od_loader_options with_state = options_;
  with_state.flags = state.flags;
  (void)checked(with_state, *source_);
  const std::scoped_lock lock(mutex_);
  progress_.set_state({sizeof(od_loader_state), state.seed, state.position, size, state.epoch,
                       options_.num_shards, with_state.flags});
}

std::unique_ptr<Stats> Loader::stats() {
  const std::scoped_lock lock(mutex_);
  return std::make_unique<Stats>(graph(), totals_);
}

Loader::Start Loader::begin() {
  const std::scoped_lock lock(mutex_);
  const auto ticket = progress_.begin();
  return {ticket, order_of(ticket->start), ticket->start.position};
}

void Loader::note_batch(Progress::Ticket ticket, const Batch& batch, const StageTimes& stages,
                        Wait wait) {
  const std::scoped_lock lock(mutex_);
  progress_.note_batch(ticket, batch.position);
  totals_.stages.add(stages);
  ++totals_.batches;
  totals_.samples += batch.count;
  totals_.skipped += static_cast<int64_t>(Items(batch.skipped).size());
  totals_.waited += wait.waited;
  totals_.consuming += wait.consuming;
  if (wait.is_first) totals_.filling += wait.waited;
}

void Loader::leave(Progress::Ticket ticket, Progress::Exit exit, double consuming) noexcept {
  const std::scoped_lock lock(mutex_);
  progress_.leave(ticket, exit);
  totals_.consuming += consuming;
}

}  // namespace od::rt
