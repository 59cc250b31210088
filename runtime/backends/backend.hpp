// What the runtime needs of a kind of device. Private: a backend module is built with the runtime
// that loads it. Failures throw od::Error. Any thread; no function changes the current device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <opdock/cpp/walk.hpp>
#include <string>
#include <vector>

namespace od::rt {

enum class Memory : uint8_t { kDevice, kPinned };

enum class Direction : uint8_t { kToDevice, kToHost };

struct DeviceModel {
  std::string description;
  uint64_t memory_bytes = 0;
  bool is_emulated = false;  // on the CPU
};

struct StreamState {
  uint64_t id = 0;  // never that of another stream, even one that has been destroyed
  bool capturing = false;
  void* portable = nullptr;  // a handle that comes after this stream's work on every thread
};

class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  // Throws the reason if there is no device.
  virtual std::vector<DeviceModel> discover() = 0;

  // Makes the device current for a kernel. `leave` takes what `enter` returned.
  virtual void* enter(int device) = 0;
  virtual void leave(int device, void* previous) noexcept = 0;

  // Aligned to 256 bytes, or nullptr when memory is short.
  virtual void* allocate(int device, Memory kind, size_t bytes) = 0;
  virtual void free(int device, Memory kind, void* memory) noexcept = 0;

  // Where a tensor's `data` is no address: the buffer that holds device memory from `allocate`.
  virtual const od_vulkan_buffer* buffer_of(int /*device*/, const void* /*memory*/) {
    return nullptr;
  }

  // Queues a copy between pinned memory and the device.
  virtual void transfer(int device, void* stream, Direction direction, void* to, const void* from,
                        size_t bytes) = 0;
  // Queues a copy within the device, of `item` bytes at each position of the walk {to, from}.
  virtual void copy(int device, void* stream, void* to, const void* from, const Walk<2>& walk,
                    int64_t item) = 0;

  virtual void* create_stream(int device) = 0;
  // One for the runtime's own use, which need not keep any order with the others.
  virtual void* create_side_stream(int device) { return create_stream(device); }
  virtual void destroy_stream(int device, void* stream) noexcept = 0;
  virtual StreamState inspect(int device, void* stream) = 0;

  // An event may be recorded again while earlier waits on it are still queued.
  virtual void* create_event(int device) = 0;
  virtual void record(int device, void* event, void* stream) = 0;
  virtual void record_all(int device, void* event) = 0;  // after the work of every stream
  virtual bool is_done(int device, void* event) = 0;
  virtual void wait_on_host(int device, void* event) = 0;
  virtual void wait_on_stream(int device, void* event, void* stream) = 0;
  // Waits for the work of every stream, where there is no memory for an event. False if it cannot.
  virtual bool drain(int device) noexcept = 0;

  // Calls `end` once the graph that `stream` is capturing, and all made from it, are gone. `end`
  // may not call the backend. It is not called if this throws.
  virtual void give_to_graph(int device, void* stream, void (*end)(void*), void* data) = 0;

  // A device without graphs keeps these.
  virtual void begin_capture(int /*device*/, void* /*stream*/) {
    fail(OD_ERROR_UNSUPPORTED, "the device has no graph capture");
  }
  virtual void* end_capture(int /*device*/, void* /*stream*/) { return nullptr; }
  virtual void launch_graph(int /*device*/, void* /*graph*/, void* /*stream*/) {}
  virtual void destroy_graph(int /*device*/, void* /*graph*/) noexcept {}

  virtual void* record_time(int device, void* stream) = 0;
  // Waits for both. It is negative if `end` came first.
  virtual double seconds_between(int device, void* begin, void* end) = 0;
  virtual void forget_time(int device, void* time) noexcept = 0;
  virtual void delay(int device, void* stream, uint32_t microseconds) = 0;

  // Names, for the vendor's profilers, what this thread queues between the two.
  virtual void begin_range(const char* /*name*/) noexcept {}
  virtual void end_range() noexcept {}
};

// Makes a device current while it exists.
class Current {
 public:
  Current(Backend& backend, int device)
      : backend_(backend), device_(device), previous_(backend.enter(device)) {}
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() { backend_.leave(device_, previous_); }

 private:
  Backend& backend_;
  int device_;
  void* previous_;
};

// A module's one export. It returns nullptr unless `build` is its own kBackendBuild.
using BackendEntry = Backend* (*)(const char* build);
constexpr const char* kBackendEntryName = "opdock_backend_entry";
constexpr const char* kBackendBuild = OPDOCK_VERSION "/5";

}  // namespace od::rt
