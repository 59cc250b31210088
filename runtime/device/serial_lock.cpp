#include "device/serial_lock.hpp"

#include "support/process.hpp"

namespace od::rt {
namespace {

thread_local int turns = 0;

}  // namespace

bool SerialLock::is_in_turn() { return turns > 0; }

void SerialLock::acquire() {
  const auto ours = static_cast<uint32_t>(fork_generation() + 1);
  while (holder_.exchange(ours) == ours) holder_.wait(ours);
  ++turns;
}

void SerialLock::release() {
  --turns;
  holder_.store(0);
  holder_.notify_one();
}

// The last holder may have left a buffer in use on another stream.
SerialLock::Turn::Turn(SerialLock& lock, Queue* queue) : lock_(lock), queue_(queue) {
  lock.acquire();
  try {
    if (queue != nullptr && lock.last_device_ == &queue->device())
      queue->wait_for(*lock.last_work_);
  } catch (...) {
    lock.release();
    throw;
  }
}

SerialLock::Turn::~Turn() {
  if (queue_ != nullptr) {
    try {
      lock_.last_work_ = queue_->fence();
      lock_.last_device_ = &queue_->device();
    } catch (...) {
      (void)queue_->device().drain();
    }
  }
  lock_.release();
}

}  // namespace od::rt
