// For small objects that a batch makes by the hundred, which is more than malloc keeps at hand.
#pragma once

#include <algorithm>
#include <cstddef>
#include <new>
#include <utility>

#include "support/per_thread.hpp"

namespace od::rt {

#ifdef __SANITIZE_ADDRESS__
constexpr bool kChecksAddresses = true;
#elif defined(__has_feature)
constexpr bool kChecksAddresses = __has_feature(address_sanitizer);
#else
constexpr bool kChecksAddresses = false;
#endif

// A base of the final class T. The memory of an ended T stays with the thread that ended it.
template <class T>
class Recycled {
 public:
  static void* operator new(size_t bytes) {
    Spares* spares = per_thread<Spares>();
    if (spares == nullptr) return ::operator new(bytes);
    if (spares->count > 0) return spares->pop();
    spares->room = std::min(spares->room + 1, kMostSpares);
    return ::operator new(bytes);
  }

  static void operator delete(void* memory) {
    Spares* spares = per_thread<Spares>();
    if (spares == nullptr || spares->count == spares->room) return ::operator delete(memory);
    spares->first = ::new (memory) Spare{spares->first};
    ++spares->count;
  }

 private:
  friend T;
  Recycled() = default;

  // The address sanitizer should see each use after an end.
  static constexpr int kMostSpares = kChecksAddresses ? 0 : 1024;

  struct Spare {
    Spare* next;
  };

  struct Spares {
    Spare* first = nullptr;
    int count = 0;
    // No more than the thread has made: one that only ends them would pin other threads' heaps.
    int room = 0;

    void* pop() {
      --count;
      return std::exchange(first, first->next);
    }
    ~Spares() {
      while (count > 0) ::operator delete(pop());
    }
  };
};

}  // namespace od::rt
