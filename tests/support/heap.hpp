// Counts the process's allocations, and makes them fail.
#pragma once

#include <cstdint>

#ifdef __SANITIZE_ADDRESS__
#define OD_CHECKS_ADDRESSES 1
#elif defined(__has_feature)
#define OD_CHECKS_ADDRESSES __has_feature(address_sanitizer)
#else
#define OD_CHECKS_ADDRESSES 0
#endif

namespace test {

// False, with the reason to skip noted, under the thread sanitizer, which has its own allocator.
// Under the address sanitizer, only C++'s allocations are seen.
bool has_heap_hooks();

// How many the calling thread has made.
int64_t allocations();

// While it exists, one allocation fails after `spared` others, on the main thread or opdock's own.
class Starvation {
 public:
  // With `lasts`, all later ones fail too.
  Starvation(int64_t spared, bool lasts);
  Starvation(const Starvation&) = delete;
  Starvation& operator=(const Starvation&) = delete;
  ~Starvation();
};

// Whether the latest starvation has failed an allocation.
bool has_starved();

}  // namespace test
