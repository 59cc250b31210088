// The threads of a pass. Readers draw and read batches, a little further than the prefetch, and
// replace the files that they find bad. Runners each take one batch through the graph. So one
// batch's serial steps overlap another's kernels.
#pragma once

#include <condition_variable>
#include <thread>

#include "loader/assembly.hpp"
#include "loader/triage.hpp"

namespace od::rt {

// Its threads keep it alive.
class Pipeline {
 public:
  static std::shared_ptr<Pipeline> start(Loader& loader, const Loader::Start& start);
  Pipeline(Loader& loader, const Loader::Start& start);

  // With neither a batch nor a failure, it is the end.
  struct Outcome {
    std::unique_ptr<Batch> batch;
    std::exception_ptr failure;
    StageTimes times;
  };

  // Whether `take` will not wait.
  bool wait(double seconds);
  Outcome take();

  // Stops the threads, and waits for them until a second after the first such call.
  void stop() noexcept;

 private:
  using Clock = std::chrono::steady_clock;

  enum class Stage : uint8_t { kAsking, kReading, kWantsSubstitutes, kRead };

  struct Work {
    Outcome outcome;
    Stage stage = Stage::kAsking;
    DrawnBatch draw = {};
    Substitution substitution = {};
    std::vector<Sample*> to_read = {};  // in `draw`
    size_t claimed = 0, read = 0;       // of those
    std::unique_ptr<FileMemory> memory = nullptr;
    bool is_taken = false, is_done = false;
  };

  void read_batches(bool draws);
  void draw(std::unique_lock<std::mutex>& lock);
  template <class Fetch>
  void ask_source(std::unique_lock<std::mutex>& lock, Work& work, const Fetch& fetch);
  void read_some(std::unique_lock<std::mutex>& lock, Work& work);
  void finish_reading(Work& work);
  void run_batches();
  [[nodiscard]] bool has_outcome() const;

  const Ref<Loader> loader_;
  const ShardOrder order_;
  const size_t prefetch_;
  const size_t most_drawn_;
  Triage triage_;
  std::atomic<bool> is_stopped_{false};
  HostCache host_cache_{HostCache::Origin::kSystem};
  std::unique_ptr<Feed> feed_;  // the first reader's

  std::mutex mutex_;
  std::condition_variable for_readers_, for_runners_, for_consumer_;
  std::deque<Work> window_;          // the batches that have not been handed out, in order
  std::exception_ptr last_failure_;  // why the window could not take another batch
  bool is_exhausted_ = false;
  int running_ = 0;
  std::vector<std::thread> threads_;
  Clock::time_point deadline_;
};

}  // namespace od::rt
