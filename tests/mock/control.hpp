// What tests and test kernels can do with the mock backend. Its devices are mock:0 and mock:1.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <stdexcept>

namespace mock {

constexpr uint8_t kFreshByte = 0xCD;  // fills new memory
constexpr uint8_t kFreedByte = 0xDD;  // fills freed memory

struct Counters {
  int64_t allocations = 0;
  int64_t frees = 0;
  int64_t host_waits = 0;
  int64_t events = 0;
  int64_t tasks = 0;  // copies and kernels
};

class Control {
 public:
  // Queues a task on a stream of the current device, which throws if there is none.
  virtual void launch(void* stream, std::function<void()> task) = 0;
  // The calling thread's, or -1.
  virtual int current_device() = 0;
  // The device whose live memory holds the address, or -1.
  virtual int owner(const void* address) = 0;

  // Holds back what is queued on the stream from now on, until the returned function is called.
  virtual std::function<void()> hold(int device, void* stream) = 0;
  // Waits for every stream, without the runtime knowing.
  virtual void drain() = 0;

  virtual void limit_memory(int device, uint64_t bytes) = 0;
  // After that many more, of any kind and on any device, all fail.
  virtual void limit_allocations(uint64_t count) = 0;
  virtual Counters counters(int device) = 0;

  // The name that a profiler would give to what the calling thread queues now, or "".
  virtual const char* current_range() = 0;

 protected:
  ~Control() = default;
};

inline Control& control() {
  static Control* const found = [] {
    const char* path = std::getenv("OPDOCK_EXTRA_BACKEND");
    void* module = path != nullptr ? dlopen(path, RTLD_NOW) : nullptr;
    if (module == nullptr) throw std::runtime_error("OPDOCK_EXTRA_BACKEND is not the mock backend");
    return reinterpret_cast<Control* (*)()>(dlsym(module, "mock_control"))();
  }();
  return *found;
}

}  // namespace mock
