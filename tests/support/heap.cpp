#include "support/heap.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

#include "support/devices.hpp"

namespace {

thread_local int64_t made = 0;
std::atomic<bool> is_starving{false};
std::atomic<bool> is_lasting{false};
std::atomic<bool> has_failed{false};
std::atomic<int64_t> left{0};

// A driver's own threads are left alone: one of CUDA's that gets no memory fails later waits.
bool is_our_thread() {
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  const std::string_view named(name.data());
  return gettid() == getpid() || (named.starts_with("opdock-") && named != "opdock-tests");
}

[[maybe_unused]] bool may_allocate(const void* caller) {
  ++made;
  if (!is_starving || !is_our_thread()) return true;
  // The dynamic loader ends the process when it has no memory for a thread's variables.
  dl_find_object object{};
  if (_dl_find_object(const_cast<void*>(caller), &object) == 0 &&
      reinterpret_cast<uintptr_t>(object.dlfo_map_start) == getauxval(AT_BASE)) {
    return true;
  }
  const int64_t turn = left--;
  if (turn > 0 || (turn < 0 && !is_lasting)) return true;
  has_failed = true;
  return false;
}

}  // namespace

// NOLINTBEGIN: these stand in front of the libraries' own, and have their names
#if OD_CHECKS_ADDRESSES
void* operator new(size_t bytes, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  void* memory = nullptr;
  const size_t unit = std::max(static_cast<size_t>(alignment), alignof(std::max_align_t));
  return may_allocate(nullptr) && posix_memalign(&memory, unit, bytes) == 0 ? memory : nullptr;
}
void* operator new(size_t bytes, std::align_val_t alignment) {
  if (void* memory = operator new(bytes, alignment, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void* operator new(size_t bytes, const std::nothrow_t&) noexcept {
  return operator new(bytes, std::align_val_t{1}, std::nothrow);
}
void* operator new(size_t bytes) { return operator new(bytes, std::align_val_t{1}); }
void operator delete(void* memory) noexcept { free(memory); }
void operator delete(void* memory, size_t) noexcept { free(memory); }
void operator delete(void* memory, const std::nothrow_t&) noexcept { free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { free(memory); }
void operator delete(void* memory, size_t, std::align_val_t) noexcept { free(memory); }
#elif !defined(__SANITIZE_THREAD__)
extern "C" void* __libc_malloc(size_t bytes);
extern "C" void* __libc_memalign(size_t alignment, size_t bytes);
extern "C" void* malloc(size_t bytes) {
  if (may_allocate(__builtin_return_address(0))) return __libc_malloc(bytes);
  errno = ENOMEM;
  return nullptr;
}
extern "C" void* aligned_alloc(size_t alignment, size_t bytes) {
  return may_allocate(nullptr) ? __libc_memalign(alignment, bytes) : nullptr;
}
#endif
// NOLINTEND

namespace test {

bool has_heap_hooks() {
#ifdef __SANITIZE_THREAD__
  skip_reason() = "the sanitizer has its own allocator";
  return false;
#else
  return true;
#endif
}

int64_t allocations() { return made; }

Starvation::Starvation(int64_t spared, bool lasts) {
  left = spared;
  is_lasting = lasts;
  has_failed = false;
  is_starving = true;
}

Starvation::~Starvation() { is_starving = false; }

bool has_starved() { return has_failed; }

}  // namespace test
