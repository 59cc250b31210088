// Objects that queued work needs, and that therefore may have to outlive their last reference.
#pragma once

#include <mutex>
#include <vector>

#include "device/fence.hpp"
#include "support/ref.hpp"

namespace od::rt {

enum class Access : uint8_t { kRead, kWrite };

class Resource : public RefCounted {
 public:
  // Notes work that ends at `fence`.
  void stamp(const Ref<Fence>& fence, Access access);

  // Calls visit(fence) for the work that such an access must come after.
  template <class Visit>
  void each_hazard(Access access, const Visit& visit) {
    const std::scoped_lock lock(mutex_);
    for (const Use& use : uses_) {
      const Ref<Fence>& hazard = access == Access::kRead ? use.write : use.last;
      if (hazard) visit(*hazard);
    }
  }

  // These three are for the one holder of an object without references.
  virtual bool is_idle() noexcept;
  bool is_idle_but_for(const Device& device, uint64_t stream_id) noexcept;
  void wait_until_idle() noexcept;

 protected:
  // Ends the object now if it is idle, and otherwise in a later `collect`.
  void on_last_release() noexcept override;

 private:
  friend class Retired;

  // One stream's. Several streams can have written: the samples of a batch share their memory.
  struct Use {
    Ref<Fence> last;
    Ref<Fence> write;
  };

  std::mutex mutex_;
  std::vector<Use> uses_;
  Resource* next_retired_ = nullptr;
};

// Takes an object without references, to end it in a later `collect`. Calls no backend.
void retire(Resource* object) noexcept;

enum class Sweep : uint8_t {
  kQuick,  // stop at the first object that is still busy
  kAll,
  kWait
};

// Ends retired objects whose work is done. Deleters run here, so hold no lock but the one below.
void collect(Sweep sweep) noexcept;

// While a thread holds one of these, no Resource ends on it; unlocking catches up.
class DeferringMutex {
 public:
  void lock();
  void unlock() noexcept;

 private:
  std::mutex mutex_;
};

}  // namespace od::rt
