#include "support/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <memory>
#include <mutex>
#include <opdock/cpp/error.hpp>
#include <thread>

#include "platform.hpp"
#include "support/process.hpp"
#include "support/threads.hpp"

namespace od::rt {
namespace {

constexpr int32_t kMostThreads = 1024;
constexpr int64_t kRangesPerThread = 4;

// A sleeping thread takes tens of microseconds to wake, which is a whole small kernel. So threads
// watch for that long before they sleep.
template <class Condition>
bool spin_until(const Condition& condition) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::microseconds(50);
  while (!condition()) {
    if (Clock::now() > deadline) return false;
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  return true;
}

int32_t default_threads() noexcept {
  const char* asked = std::getenv("OPDOCK_NUM_THREADS");
  int64_t count = asked != nullptr ? std::strtoll(asked, nullptr, 10) : 0;
  if (count <= 0) count = platform::usable_cores();
  return static_cast<int32_t>(std::clamp<int64_t>(count, 1, kMostThreads));
}

// Lives on its caller's stack. The caller works on it too, and waits only for ranges that another
// thread has begun: so nested jobs cannot deadlock.
struct Job {
  RangeBody body;
  void* data;
  int64_t count;
  int64_t range;
  std::atomic<int64_t> claimed{0};
  std::atomic<int32_t> helpers{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure = nullptr;
  Job* next = nullptr;

  [[nodiscard]] bool has_work() const { return claimed.load(std::memory_order_relaxed) < count; }

  void work() noexcept {
    for (int64_t begin = claimed.fetch_add(range); begin < count;
         begin = claimed.fetch_add(range)) {
      try {
        body(data, begin, std::min(begin + range, count));
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
    }
  }
};

class ThreadPool {
 public:
  const uint64_t generation = fork_generation();

  void run(Job& job, int32_t threads) {
    {
      const std::scoped_lock lock(mutex_);
      wanted_ = threads - 1;
      while (workers_ < wanted_ && spawn()) ++workers_;
      job.next = jobs_;
      jobs_ = &job;
      posted_.fetch_add(1, std::memory_order_relaxed);
    }
    const int64_t others = (job.count - 1) / job.range;
    if (others >= threads - 1) {
      work_posted_.notify_all();
    } else {
      for (int64_t woken = 0; woken < others; ++woken) work_posted_.notify_one();
    }
    job.work();

    const auto alone = [&job] { return job.helpers.load(std::memory_order_acquire) == 0; };
    spin_until(alone);
    std::unique_lock lock(mutex_);
    Job** link = &jobs_;
    while (*link != &job) link = &(*link)->next;
    *link = job.next;
    helper_left_.wait(lock, alone);
  }

 private:
  // Without a new thread, the callers do the work.
  bool spawn() noexcept {
    try {
      start_thread("opdock-worker", [this] { serve(); }).detach();
      return true;
    } catch (...) {
      return false;
    }
  }

  void serve() {
    std::unique_lock lock(mutex_);
    while (workers_ <= wanted_) {
      Job* job = jobs_;
      while (job != nullptr && !job->has_work()) job = job->next;
      if (job != nullptr) {
        job->helpers.fetch_add(1, std::memory_order_relaxed);
        lock.unlock();
        job->work();
        lock.lock();
        job->helpers.fetch_sub(1, std::memory_order_release);
        helper_left_.notify_all();
        continue;
      }
      const uint64_t seen = posted_.load(std::memory_order_relaxed);
      const auto posted = [&] { return posted_.load(std::memory_order_relaxed) != seen; };
      lock.unlock();
      spin_until(posted);
      lock.lock();
      work_posted_.wait(lock, posted);
    }
    --workers_;
  }

  std::mutex mutex_;
  std::condition_variable work_posted_;
  std::condition_variable helper_left_;
  std::atomic<uint64_t> posted_{0};
  Job* jobs_ = nullptr;
  int32_t workers_ = 0;
  int32_t wanted_ = 0;
};

// A forked child has none of its parent's workers: it leaves that pool behind and makes its own.
ThreadPool& pool() {
  static constinit std::atomic<ThreadPool*> current{nullptr};
  ThreadPool* seen = current.load(std::memory_order_acquire);
  while (seen == nullptr || seen->generation != fork_generation()) {
    auto fresh = std::make_unique<ThreadPool>();
    if (current.compare_exchange_strong(seen, fresh.get())) return *fresh.release();
  }
  return *seen;
}

constinit std::atomic<int32_t> thread_count{0};

}  // namespace

void parallel_for(int64_t count, int64_t grain, RangeBody body, void* data) {
  if (count <= 0) return;
  grain = std::max<int64_t>(grain, 1);
  const int32_t threads = count > grain ? num_threads() : 1;
  if (threads == 1) {
    body(data, 0, count);
    return;
  }
  Job job{body, data, count, std::max(grain, (count - 1) / (threads * kRangesPerThread) + 1)};
  pool().run(job, threads);
  if (job.failure) std::rethrow_exception(job.failure);
}

void set_num_threads(int32_t count) {
  if (count < 0 || count > kMostThreads) {
    fail(OD_ERROR_VALUE, "the number of threads is ", count, "; expected 1 to ", kMostThreads,
         ", or 0 for the default");
  }
  thread_count.store(count, std::memory_order_relaxed);
}

int32_t num_threads() noexcept {
  int32_t count = thread_count.load(std::memory_order_relaxed);
  if (count != 0) return count;
  const int32_t fallback = default_threads();
  return thread_count.compare_exchange_strong(count, fallback) ? fallback : count;
}

}  // namespace od::rt
