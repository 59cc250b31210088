// A queue whose tasks run in order on a thread of its own, and never promptly.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace mock {

using Task = std::function<void()>;

struct Graph {
  std::vector<Task> tasks;
  std::vector<Task> on_end;

  ~Graph() {
    for (const Task& end : on_end) end();
  }
};

class Stream {
 public:
  Stream() {
    std::thread([this] { serve(); }).detach();
  }

  void push(Task task) {
    const std::scoped_lock lock(mutex_);
    if (graph) {
      graph->tasks.push_back(std::move(task));
      return;
    }
    tasks_.push_back(std::move(task));
    changed_.notify_one();
  }

  // Ready once all that is queued now has run.
  std::shared_future<void> mark() {
    const auto reached = std::make_shared<std::promise<void>>();
    std::shared_future<void> future = reached->get_future();
    const std::scoped_lock lock(mutex_);
    tasks_.emplace_back([reached] { reached->set_value(); });
    changed_.notify_one();
    return future;
  }

  // Allocates nothing.
  void drain() {
    std::unique_lock lock(mutex_);
    const uint64_t queued = taken_ + tasks_.size();
    progressed_.wait(lock, [&] { return finished_ >= queued; });
  }

  uint64_t id = 0;
  int device = 0;
  std::atomic<bool> destroyed{false};
  std::shared_ptr<Graph> graph;  // while capturing

 private:
  [[noreturn]] void serve() {
    while (true) {
      std::unique_lock lock(mutex_);
      finished_ = taken_;
      progressed_.notify_all();
      const bool was_idle = tasks_.empty();
      changed_.wait(lock, [this] { return !tasks_.empty(); });
      const Task task = std::move(tasks_.front());
      tasks_.pop_front();
      ++taken_;
      lock.unlock();
      if (was_idle) std::this_thread::sleep_for(std::chrono::microseconds(300));
      task();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_, progressed_;
  std::deque<Task> tasks_;
  uint64_t taken_ = 0, finished_ = 0;
};

}  // namespace mock
