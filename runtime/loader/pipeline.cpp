#include "loader/pipeline.hpp"

#include "graph/run_state.hpp"
#include "support/stopwatch.hpp"
#include "support/thread_pool.hpp"
#include "support/threads.hpp"

namespace od::rt {
namespace {

constexpr size_t kSamplesPerClaim = 8;
// Readers mostly wait, for a disk or a server. A runner's kernels use all of the pool's threads.
constexpr int kFewestReaders = 4, kMostReaders = 8, kMostRunners = 4;

// Besides its batches, a pass holds about this much of files, or twice that for a GPU; and this
// much of values between nodes. A kernel's scratch, such as the JPEG decoder's, may be as much
// again.
constexpr int64_t kFileBytes = int64_t{192} << 20, kPassingBytes = int64_t{320} << 20;

int runners_for(size_t prefetch) { return std::min(static_cast<int>(prefetch), kMostRunners); }

// However many batches are ahead, one of ordinary photographs is read at once.
int64_t file_bytes_for(size_t prefetch) {
  return kFileBytes / std::min<int64_t>(static_cast<int64_t>(prefetch) + 1, 6);
}

template <class Body>
std::exception_ptr failure_of(const Body& body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace

Pipeline::Pipeline(Loader& loader, const Loader::Start& start)
    : loader_(&loader),
      order_(start.order),
      prefetch_(loader.options().prefetch),
      // A GPU takes a batch as fast as it is read, so a slow file would otherwise leave it idle.
      most_drawn_(prefetch_ + (loader.upload_device() != nullptr ? 3 : 1)),
      triage_(loader.has(OD_LOADER_SKIP) ? loader.graph() : nullptr),
      feed_(loader.source().open({order_, loader.options().batch_size, start.position,
                                  loader.has(OD_LOADER_DROP_LAST), loader.has(OD_LOADER_SKIP),
                                  is_stopped_})) {}

std::shared_ptr<Pipeline> Pipeline::start(Loader& loader, const Loader::Start& start) {
  const auto self = std::make_shared<Pipeline>(loader, start);
  const int readers = std::clamp(num_threads() / 2, kFewestReaders, kMostReaders);
  const int runners = runners_for(self->prefetch_);
  try {
    const std::scoped_lock lock(self->mutex_);
    self->threads_.reserve(readers + runners);
    for (int at = 0; at < readers + runners; ++at) {
      const bool reads = at < readers;
      self->threads_.push_back(
          start_thread(reads ? "opdock-reader" : "opdock-runner", [self, reads, at] {
            reads ? self->read_batches(at == 0) : self->run_batches();
            const std::scoped_lock ending(self->mutex_);
            --self->running_;
            self->for_consumer_.notify_all();
          }));
      ++self->running_;
    }
  } catch (...) {
    self->stop();
    throw Failure::current().about("the loader cannot start its threads");
  }
  return self;
}

// A source's callback may keep what belongs to a thread, so one reader draws all batches. It also
// asks for substitutes, since a dataset serves one caller at a time. But a stream's substitutes are
// at hand, and must not wait while it stalls.
void Pipeline::read_batches(bool draws) {
  const bool substitutes = draws || loader_->source().size() == Source::kUnknownSize;
  std::unique_lock lock(mutex_);
  while (!is_stopped_) {
    const auto flawed = std::ranges::find(window_, Stage::kWantsSubstitutes, &Work::stage);
    const auto unread = std::ranges::find_if(
        window_, [](const Work& work) { return work.claimed < work.to_read.size(); });
    if (substitutes && flawed != window_.end()) {
      ask_source(lock, *flawed,
                 [](Work& work) { return work.substitution.replace_bad(work.draw); });
    } else if (draws && !is_exhausted_ && window_.size() < most_drawn_) {
      draw(lock);
    } else if (unread != window_.end()) {
      read_some(lock, *unread);
    } else if (is_exhausted_ &&
               std::ranges::count(window_, Stage::kRead, &Work::stage) == std::ssize(window_)) {
      break;
    } else {
      for_readers_.wait(lock);
    }
  }
  lock.unlock();
  if (draws) feed_.reset();
}

// `fetch` runs without the lock, and returns the samples that are to be read.
template <class Fetch>
void Pipeline::ask_source(std::unique_lock<std::mutex>& lock, Work& work, const Fetch& fetch) {
  work.stage = Stage::kAsking;
  lock.unlock();
  std::vector<Sample*> samples;
  std::exception_ptr failure = failure_of([&] { samples = fetch(work); });
  lock.lock();
  work.outcome.failure = std::move(failure);
  work.to_read = std::move(samples);
  work.claimed = work.read = 0;
  work.stage = Stage::kReading;
  work.to_read.empty() ? finish_reading(work) : for_readers_.notify_all();
}

void Pipeline::read_some(std::unique_lock<std::mutex>& lock, Work& work) {
  const std::span rest = std::span(work.to_read).subspan(work.claimed);
  const std::span claim = rest.first(std::min(rest.size(), kSamplesPerClaim));
  work.claimed += claim.size();
  lock.unlock();
  const std::exception_ptr failure = failure_of([&] {
    for (Sample* sample : claim) {
      sample->read(loader_->source().base(), *work.memory);
      triage_.examine(*sample);
    }
  });
  lock.lock();
  if (failure) work.outcome.failure = failure;
  work.read += claim.size();
  if (work.read == work.to_read.size()) finish_reading(work);
}

void Pipeline::finish_reading(Work& work) {
  const bool is_flawed = loader_->has(OD_LOADER_SKIP) && !work.outcome.failure &&
                         Substitution::is_wanted(work.draw.samples);
  work.stage = is_flawed ? Stage::kWantsSubstitutes : Stage::kRead;
  if (is_flawed || is_exhausted_) for_readers_.notify_all();
  if (!is_flawed) for_runners_.notify_all();
}

void Pipeline::draw(std::unique_lock<std::mutex>& lock) {
  last_failure_ = failure_of(
      [this] { window_.emplace_back(Work{{nullptr, nullptr, StageTimes(loader_->graph())}}); });
  for_runners_.notify_all();
  if (last_failure_) {
    is_exhausted_ = true;
    for_readers_.notify_all();
    for_consumer_.notify_all();
    return;
  }
  ask_source(lock, window_.back(), [this](Work& work) {
    work.memory = std::make_unique<FileMemory>(loader_->upload_device(), file_bytes_for(prefetch_));
    work.draw = feed_->next();
    std::vector<Sample*> all(work.draw.samples.size());
    std::ranges::transform(work.draw.samples, all.begin(), [](Sample& one) { return &one; });
    return all;
  });
  is_exhausted_ = window_.back().to_read.empty();
  if (is_exhausted_) for_readers_.notify_all();
}

void Pipeline::run_batches() {
  std::unique_lock lock(mutex_);
  while (!is_stopped_) {
    const auto found = std::ranges::find(window_, false, &Work::is_taken);
    if (found == window_.end() && is_exhausted_) return;
    if (found == window_.end() || std::cmp_greater_equal(found - window_.begin(), prefetch_)) {
      for_runners_.wait(lock);
      continue;
    }
    Work& work = *found;
    work.is_taken = true;
    Stopwatch stopwatch;
    for_runners_.wait(lock, [&] { return is_stopped_ || work.stage == Stage::kRead; });
    if (is_stopped_) return;
    Outcome& outcome = work.outcome;
    outcome.times.reading() += stopwatch.lap();
    {
      DrawnBatch drawn = std::exchange(work.draw, {});
      Substitution substitution = std::exchange(work.substitution, {});
      lock.unlock();
      work.memory.reset();
      if (!drawn.samples.empty() && !outcome.failure) {
        outcome.failure = failure_of([&] {
          outcome.batch = assemble(
              {*loader_, order_, host_cache_, is_stopped_, file_bytes_for(prefetch_),
               std::min(kPassingBytes / runners_for(prefetch_), GraphContext::kMostPartBytes)},
              std::move(drawn), std::move(substitution), outcome.times);
        });
      }
    }
    lock.lock();
    work.is_done = true;
    for_consumer_.notify_all();
  }
}

bool Pipeline::has_outcome() const {
  return is_stopped_ || (window_.empty() ? is_exhausted_ : window_.front().is_done);
}

bool Pipeline::wait(double seconds) {
  constexpr double kLongest = 1e9;
  std::unique_lock lock(mutex_);
  const std::chrono::duration<double> limit(seconds > 0 ? std::min(seconds, kLongest) : 0);
  return for_consumer_.wait_for(lock, limit, [this] { return has_outcome(); });
}

Pipeline::Outcome Pipeline::take() {
  std::unique_lock lock(mutex_);
  for_consumer_.wait(lock, [this] { return has_outcome(); });
  if (is_stopped_) fail(OD_ERROR_FAILED, "the pass has been stopped, since the process is ending");
  if (window_.empty()) return {nullptr, last_failure_, StageTimes(nullptr)};
  Outcome outcome = std::move(window_.front().outcome);
  window_.pop_front();
  for_readers_.notify_all();
  for_runners_.notify_all();
  return outcome;
}

void Pipeline::stop() noexcept {
  std::unique_lock lock(mutex_);
  if (!is_stopped_.exchange(true)) deadline_ = Clock::now() + std::chrono::seconds(1);
  for (auto* waiters : {&for_readers_, &for_runners_, &for_consumer_}) waiters->notify_all();
  // Python's collector may end a pass on one of its own threads.
  const bool is_own =
      std::ranges::count(threads_, std::this_thread::get_id(), &std::thread::get_id) != 0;
  const bool have_ended =
      !is_own && for_consumer_.wait_until(lock, deadline_, [this] { return running_ == 0; });
  std::vector<std::thread> threads = std::exchange(threads_, {});
  lock.unlock();
  for (std::thread& thread : threads) have_ended ? thread.join() : thread.detach();
}

}  // namespace od::rt
