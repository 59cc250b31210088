#include "device/tracked.hpp"

#include <algorithm>

#include "support/process.hpp"

namespace od::rt {

// A queue, oldest first.
class Retired {
 public:
  static void push(Tracked* object) noexcept {
    const std::scoped_lock lock(process_mutex());
    object->next_retired_ = nullptr;
    (last == nullptr ? first : last->next_retired_) = object;
    last = object;
    count.fetch_add(1, std::memory_order_relaxed);
  }

  static Tracked* pop() noexcept {
    const std::scoped_lock lock(process_mutex());
    Tracked* object = first;
    if (object == nullptr) return nullptr;
    first = object->next_retired_;
    if (first == nullptr) last = nullptr;
    count.fetch_sub(1, std::memory_order_relaxed);
    return object;
  }

  static size_t size() { return count.load(std::memory_order_relaxed); }

 private:
  static inline Tracked* first = nullptr;
  static inline Tracked* last = nullptr;
  static inline std::atomic<size_t> count{0};
};

void Tracked::stamp(const Ref<Fence>& fence, Access access) {
  constexpr size_t kFewStreams = 4;
  const std::scoped_lock lock(mutex_);
  if (access == Access::kWrite) {
    const bool is_stale =
        last_write_ && last_write_->shares_stream(*fence) && last_write_->covers(*fence);
    if (!is_stale) last_write_ = fence;
  }
  for (Ref<Fence>& use : last_uses_) {
    if (!use->shares_stream(*fence)) continue;
    if (fence->covers(*use)) use = fence;
    return;
  }
  if (last_uses_.size() >= kFewStreams) {
    std::erase_if(last_uses_, [](const Ref<Fence>& use) { return use->is_done(); });
  }
  last_uses_.push_back(fence);
}

bool Tracked::is_idle() noexcept {
  if (!std::ranges::all_of(last_uses_, &Fence::is_done)) return false;
  last_uses_.clear();
  last_write_ = {};
  return true;
}

bool Tracked::is_idle_but_for(const Device& device, uint64_t stream_id) noexcept {
  return std::ranges::all_of(last_uses_, [&](const Ref<Fence>& use) {
    return use->is_on(device, stream_id) || use->is_done();
  });
}

void Tracked::wait_until_idle() noexcept {
  for (const Ref<Fence>& use : last_uses_) {
    try {
      use->wait_on_host();
    } catch (...) {  // NOLINT(bugprone-empty-catch): a failed device does no more work
    }
  }
}

void Tracked::on_last_release() noexcept {
  if (is_idle()) {
    delete this;
  } else {
    retire(this);
  }
}

void retire(Tracked* object) noexcept { Retired::push(object); }

void collect(Sweep sweep) noexcept {
  // Ending one object may retire another, so a full sweep repeats while it gets anywhere.
  for (bool ended_any = true; ended_any;) {
    ended_any = false;
    for (size_t left = Retired::size(); left > 0; --left) {
      Tracked* object = Retired::pop();
      if (object == nullptr) return;
      if (sweep == Sweep::kWait) object->wait_until_idle();
      if (object->is_idle()) {
        delete object;
        ended_any = true;
        continue;
      }
      Retired::push(object);
      if (sweep == Sweep::kQuick) return;
    }
  }
}

}  // namespace od::rt
