#include "device/resource.hpp"

#include <algorithm>

#include "support/process.hpp"

namespace od::rt {
namespace {

thread_local struct {
  int depth = 0;
  bool has_retired = false;
} deferring;

}  // namespace

// A queue, oldest first.
class Retired {
 public:
  static void push(Resource* object) noexcept {
    const std::scoped_lock lock(process_mutex());
    object->next_retired_ = nullptr;
    (last == nullptr ? first : last->next_retired_) = object;
    last = object;
    count.fetch_add(1, std::memory_order_relaxed);
  }

  static Resource* pop() noexcept {
    const std::scoped_lock lock(process_mutex());
    Resource* object = first;
    if (object == nullptr) return nullptr;
    first = object->next_retired_;
    if (first == nullptr) last = nullptr;
    count.fetch_sub(1, std::memory_order_relaxed);
    return object;
  }

  static size_t size() { return count.load(std::memory_order_relaxed); }

 private:
  static inline Resource* first = nullptr;
  static inline Resource* last = nullptr;
  static inline std::atomic<size_t> count{0};
};

void Resource::stamp(const Ref<Fence>& fence, Access access) {
  constexpr size_t kFewStreams = 4;
  const std::scoped_lock lock(mutex_);
  auto use =
      std::ranges::find_if(uses_, [&](const Use& on) { return on.last->shares_stream(*fence); });
  if (use == uses_.end()) {
    if (uses_.size() >= kFewStreams)
      std::erase_if(uses_, [](const Use& on) { return on.last->is_done(); });
    use = uses_.insert(uses_.end(), {fence, {}});
  }
  if (fence->covers(*use->last)) use->last = fence;
  if (access == Access::kWrite && (!use->write || fence->covers(*use->write))) use->write = fence;
}

bool Resource::is_idle() noexcept {
  if (!std::ranges::all_of(uses_, &Fence::is_done, &Use::last)) return false;
  uses_.clear();
  return true;
}

bool Resource::is_idle_but_for(const Device& device, uint64_t stream_id) noexcept {
  return std::ranges::all_of(uses_, [&](const Use& use) {
    return use.last->is_on(device, stream_id) || use.last->is_done();
  });
}

void Resource::wait_until_idle() noexcept {
  for (const Use& use : uses_) {
    try {
      use.last->wait_on_host();
    } catch (...) {  // NOLINT(bugprone-empty-catch): a failed device does no more work
    }
  }
}

void Resource::on_last_release() noexcept {
  if (deferring.depth == 0 && is_idle()) {
    delete this;
  } else {
    deferring.has_retired = deferring.depth > 0;
    retire(this);
  }
}

void retire(Resource* object) noexcept { Retired::push(object); }

void DeferringMutex::lock() {
  mutex_.lock();
  ++deferring.depth;
}

void DeferringMutex::unlock() noexcept {
  mutex_.unlock();
  if (--deferring.depth == 0 && std::exchange(deferring.has_retired, false)) collect(Sweep::kAll);
}

void collect(Sweep sweep) noexcept {
  if (Retired::size() == 0 || deferring.depth > 0) return;
  // Ending one object may retire another, so a full sweep repeats while it gets anywhere.
  for (bool ended_any = true; ended_any;) {
    ended_any = false;
    for (size_t left = Retired::size(); left > 0; --left) {
      Resource* object = Retired::pop();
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
