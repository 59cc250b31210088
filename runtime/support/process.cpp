#include "support/process.hpp"

#include <pthread.h>

#include <atomic>

namespace od::rt {
namespace {

constinit std::mutex mutex;
constinit std::atomic<uint64_t> generation{0};

[[gnu::constructor]] void watch_forks() {
  pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); },
                 [] {
                   generation.fetch_add(1, std::memory_order_relaxed);
                   mutex.unlock();
                 });
}

}  // namespace

std::mutex& process_mutex() { return mutex; }

uint64_t fork_generation() { return generation.load(std::memory_order_relaxed); }

}  // namespace od::rt
