#include "loader/pass.hpp"

#include "platform.hpp"
#include "support/log.hpp"
#include "support/process.hpp"

namespace od::rt {
namespace {

// Drivers and libraries end themselves at exit, and must have no callers then.
class Running {
 public:
  void add(const std::shared_ptr<Pipeline>& pipeline) {
    // Exit handlers that are set later run before ours, but the main thread's objects end first.
    struct Watch {
      ~Watch() {
        if (platform::is_main_thread()) stop_all();
      }
    };
    [[maybe_unused]] thread_local const Watch watch;
    const std::scoped_lock lock(process_mutex());
    if (!std::exchange(has_handler_, true)) (void)std::atexit(stop_all);
    forget_inherited();
    std::erase_if(pipelines_, [](const std::weak_ptr<Pipeline>& one) { return one.expired(); });
    pipelines_.push_back(pipeline);
  }

 private:
  void forget_inherited() {
    if (std::exchange(generation_, fork_generation()) != fork_generation()) pipelines_.clear();
  }

  static void stop_all() noexcept {
    auto& self = immortal<Running>();
    std::vector<std::weak_ptr<Pipeline>> all;
    {
      const std::scoped_lock lock(process_mutex());
      self.forget_inherited();
      all.swap(self.pipelines_);
    }
    for (const std::weak_ptr<Pipeline>& one : all) {
      if (const auto pipeline = one.lock()) pipeline->stop();
    }
  }

  std::vector<std::weak_ptr<Pipeline>> pipelines_;
  uint64_t generation_ = fork_generation();
  bool has_handler_ = false;
};

}  // namespace

Pass::Pass(Loader& loader) : loader_(&loader), start_(loader.begin()) {
  try {
    pipeline_ = Pipeline::start(loader, start_);
    immortal<Running>().add(pipeline_);
  } catch (...) {
    if (pipeline_) pipeline_->stop();
    loader.leave(start_.ticket, Progress::Exit::kFailed, 0);
    throw;
  }
}

void Pass::finish(Progress::Exit exit, double consuming) noexcept {
  if (!pipeline_) return;
  loader_->leave(start_.ticket, exit, consuming);
  std::exchange(pipeline_, nullptr)->stop();
}

void Pass::begin_waiting() {
  if (!consuming_) consuming_ = stopwatch_.lap();
}

bool Pass::wait(double seconds) {
  begin_waiting();
  return !pipeline_ || pipeline_->wait(seconds);
}

std::unique_ptr<Batch> Pass::next() {
  try {
    return pipeline_ ? take() : nullptr;
  } catch (...) {
    finish(Progress::Exit::kFailed);
    throw;
  }
}

std::unique_ptr<Batch> Pass::take() {
  begin_waiting();
  Pipeline::Outcome outcome = pipeline_->take();
  const Loader::Wait wait{stopwatch_.lap(), std::exchange(consuming_, std::nullopt).value_or(0),
                          std::exchange(is_first_, false)};
  if (outcome.failure) std::rethrow_exception(outcome.failure);
  if (!outcome.batch) {
    finish(Progress::Exit::kEnded, wait.consuming);
    return nullptr;
  }
  for (const od_skip* skip : Items(outcome.batch->skipped)) {
    log(OD_LOG_WARNING,
        text("skipped ", skip->path != nullptr ? skip->path : text("sample ", skip->index), ": ",
             skip->message)
            .c_str());
  }
  loader_->note_batch(start_.ticket, *outcome.batch, outcome.times, wait);
  return std::move(outcome.batch);
}

}  // namespace od::rt
