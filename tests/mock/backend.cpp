// A backend with two devices that behaves as a GPU does, for tests on machines without one: its
// queues run late on other threads, its freed memory is poisoned, and it aborts on misuse.
#include "backends/backend.hpp"

#include <cstdio>
#include <cstring>
#include <map>
#include <utility>

#include "mock/control.hpp"
#include "mock/stream.hpp"

namespace mock {
namespace {

using od::rt::Direction;
using od::rt::Memory;

constexpr int kDevices = 2;
constexpr std::align_val_t kAlignment{256};

using Clock = std::chrono::steady_clock;
using Time = std::shared_future<Clock::time_point>;

thread_local int current = -1;
thread_local std::array<const char*, 64> ranges{""};
thread_local size_t depth = 0;

void require(bool holds, const char* what) {
  if (holds) return;
  (void)std::fprintf(stderr, "the mock backend was misused: %s\n", what);
  std::abort();
}

struct Event {
  std::vector<std::shared_future<void>> marks;
};

struct Allocation {
  size_t bytes;
  int device;
  Memory kind;
};

class MockBackend final : public od::rt::Backend, public Control {
 public:
  std::vector<od::rt::DeviceModel> discover() override {
    return {kDevices, {"a device for tests", uint64_t{1} << 30}};
  }

  void* enter(int device) override {
    static std::array<int, kDevices + 1> tokens{-1, 0, 1};
    return &tokens.at(std::exchange(current, device) + 1);
  }
  void leave(int /*device*/, void* previous) noexcept override {
    current = *static_cast<int*>(previous);
  }

  void* allocate(int device, Memory kind, size_t bytes) override {
    const std::scoped_lock lock(mutex_);
    State& state = devices_.at(device);
    if (kind == Memory::kDevice && state.used + bytes > state.limit) return nullptr;
    if (allocations_left_ == 0) return nullptr;
    --allocations_left_;
    auto* memory = static_cast<std::byte*>(::operator new(bytes, kAlignment));
    std::memset(memory, kFreshByte, bytes);
    try {
      live_[memory] = {bytes, device, kind};
    } catch (const std::bad_alloc&) {
      ::operator delete(memory, kAlignment);
      throw;
    }
    state.used += kind == Memory::kDevice ? bytes : 0;
    ++state.counters.allocations;
    return memory;
  }

  // Unlike a GPU's driver, it does not wait for queued work first.
  void free(int device, Memory kind, void* memory) noexcept override {
    const std::scoped_lock lock(mutex_);
    const auto found = live_.find(static_cast<std::byte*>(memory));
    require(found != live_.end() && found->second.device == device && found->second.kind == kind,
            "freeing what it did not allocate");
    std::memset(memory, kFreedByte, found->second.bytes);
    devices_[device].used -= kind == Memory::kDevice ? found->second.bytes : 0;
    ++devices_[device].counters.frees;
    live_.erase(found);
    ::operator delete(std::exchange(quarantine_[frees_++ % quarantine_.size()], memory),
                      kAlignment);
  }

  void transfer(int device, void* stream, Direction direction, void* to, const void* from,
                size_t bytes) override {
    const void* remote = direction == Direction::kToDevice ? to : from;
    const void* pinned = direction == Direction::kToDevice ? from : to;
    queue(device, stream, [=, this] {
      require(holder(remote, Memory::kDevice) == device, "a transfer without device memory");
      require(holder(pinned, Memory::kPinned) >= 0, "a transfer without pinned memory");
      std::memcpy(to, from, bytes);
    });
  }

  void copy(int device, void* stream, void* to, const void* from, const od::Walk<2>& walk,
            int64_t item) override {
    queue(device, stream, [=, this] {
      require(owner(to) == device && owner(from) == device, "a copy outside the device's memory");
      walk.each(0, walk.positions(), [&](od::Walk<2>::Offsets at) {
        std::memcpy(static_cast<std::byte*>(to) + at[0],
                    static_cast<const std::byte*>(from) + at[1], item);
      });
    });
  }

  void* create_stream(int device) override {
    const std::scoped_lock lock(mutex_);
    Stream& stream = streams_.emplace_back();
    stream.id = streams_.size();
    stream.device = device;
    return &stream;
  }
  void destroy_stream(int device, void* stream) noexcept override {
    find(device, stream).destroyed = true;
  }
  od::rt::StreamState inspect(int device, void* stream) override {
    const Stream& found = find(device, stream);
    return {found.id, found.graph != nullptr, stream};
  }

  void* create_event(int /*device*/) override {
    const std::scoped_lock lock(mutex_);
    return &events_.emplace_back();
  }
  void record(int device, void* event, void* stream) override {
    require(!find(device, stream).graph, "an event under capture");
    static_cast<Event*>(event)->marks = {find(device, stream).mark()};
    count(device, &Counters::events);
  }
  void record_all(int device, void* event) override {
    static_cast<Event*>(event)->marks = mark_all(device);
  }
  bool is_done(int /*device*/, void* event) override {
    return std::ranges::all_of(static_cast<Event*>(event)->marks, [](const auto& mark) {
      return mark.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
  }
  void wait_on_host(int device, void* event) override {
    count(device, &Counters::host_waits);
    for (const auto& mark : static_cast<Event*>(event)->marks) mark.wait();
  }
  void wait_on_stream(int device, void* event, void* stream) override {
    require(!find(device, stream).graph, "a wait under capture");
    find(device, stream).push([marks = static_cast<Event*>(event)->marks] {
      for (const auto& mark : marks) mark.wait();
    });
  }
  bool drain(int device) noexcept override {
    std::unique_lock lock(mutex_);
    for (size_t at = 0; at < streams_.size(); ++at) {  // NOLINT(modernize-loop-convert): it grows
      Stream& stream = streams_[at];
      lock.unlock();
      if (stream.device == device) stream.drain();
      lock.lock();
    }
    return true;
  }

  void give_to_graph(int device, void* stream, void (*end)(void*), void* data) override {
    find(device, stream).graph->on_end.emplace_back([=] { end(data); });
  }

  void begin_capture(int device, void* stream) override {
    find(device, stream).graph = std::make_shared<Graph>();
  }
  void* end_capture(int device, void* stream) override {
    return new std::shared_ptr<Graph>(std::move(find(device, stream).graph));
  }
  void launch_graph(int device, void* handle, void* stream) override {
    find(device, stream).push([graph = *static_cast<std::shared_ptr<Graph>*>(handle)] {
      for (const Task& task : graph->tasks) task();
    });
  }
  void destroy_graph(int /*device*/, void* graph) noexcept override {
    delete static_cast<std::shared_ptr<Graph>*>(graph);
  }

  void* record_time(int device, void* stream) override {
    const auto reached = std::make_shared<std::promise<Clock::time_point>>();
    auto* time = new Time(reached->get_future());
    find(device, stream).push([reached] { reached->set_value(Clock::now()); });
    return time;
  }
  double seconds_between(int /*device*/, void* begin, void* end) override {
    const Clock::time_point first = static_cast<Time*>(begin)->get();
    return std::chrono::duration<double>(static_cast<Time*>(end)->get() - first).count();
  }
  void forget_time(int /*device*/, void* time) noexcept override {
    delete static_cast<Time*>(time);
  }
  void delay(int device, void* stream, uint32_t microseconds) override {
    find(device, stream).push([=] {
      std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
    });
  }

  void begin_range(const char* name) noexcept override { ranges[++depth] = name; }
  void end_range() noexcept override { --depth; }

  void launch(void* stream, Task task) override {
    if (current < 0) throw std::runtime_error("no mock device is current");
    queue(current, stream, std::move(task));
  }
  int current_device() override { return current; }
  int owner(const void* address) override { return holder(address, Memory::kDevice); }

  Task hold(int device, void* stream) override {
    const auto gate = std::make_shared<std::promise<void>>();
    find(device, stream).push([opened = gate->get_future().share()] {
      // A wait that should not have happened fails its test, instead of hanging it.
      require(opened.wait_for(std::chrono::seconds(30)) == std::future_status::ready,
              "something waited for a stream that the test holds");
    });
    return [gate] { gate->set_value(); };
  }
  void drain() override {
    for (int device = 0; device < kDevices; ++device) drain(device);
  }

  void limit_memory(int device, uint64_t bytes) override {
    const std::scoped_lock lock(mutex_);
    devices_.at(device).limit = bytes;
  }
  void limit_allocations(uint64_t count) override {
    const std::scoped_lock lock(mutex_);
    allocations_left_ = count;
  }
  Counters counters(int device) override {
    const std::scoped_lock lock(mutex_);
    return devices_.at(device).counters;
  }

  const char* current_range() override { return ranges[depth]; }

 private:
  struct State {
    void* default_stream = nullptr;
    uint64_t used = 0;
    uint64_t limit = UINT64_MAX;
    Counters counters;
  };

  Stream& find(int device, void* handle) {
    if (handle == nullptr) {
      const std::scoped_lock lock(mutex_);
      void*& fallback = devices_[device].default_stream;
      if (fallback == nullptr) fallback = create_stream(device);
      handle = fallback;
    }
    Stream& stream = *static_cast<Stream*>(handle);
    require(stream.device == device, "a stream of the other device");
    require(!stream.destroyed, "a destroyed stream");
    return stream;
  }

  void queue(int device, void* stream, Task task) {
    count(device, &Counters::tasks);
    find(device, stream).push(std::move(task));
  }

  void count(int device, int64_t Counters::* counter) {
    const std::scoped_lock lock(mutex_);
    ++(devices_.at(device).counters.*counter);
  }

  std::vector<std::shared_future<void>> mark_all(int device) {
    const std::scoped_lock lock(mutex_);
    std::vector<std::shared_future<void>> marks;
    for (Stream& stream : streams_) {
      if (stream.device == device) marks.push_back(stream.mark());
    }
    return marks;
  }

  int holder(const void* address, Memory kind) {
    const auto* byte = static_cast<const std::byte*>(address);
    const std::scoped_lock lock(mutex_);
    auto found = live_.upper_bound(byte);
    if (found == live_.begin()) return -1;
    const auto& [start, allocation] = *--found;
    return byte < start + allocation.bytes && allocation.kind == kind ? allocation.device : -1;
  }

  std::recursive_mutex mutex_;
  std::array<State, kDevices> devices_;
  std::map<const std::byte*, Allocation> live_;
  std::array<void*, 16> quarantine_{};
  size_t frees_ = 0;
  uint64_t allocations_left_ = UINT64_MAX;
  std::deque<Stream> streams_;
  std::deque<Event> events_;
};

MockBackend& instance() {
  static auto* const backend = new MockBackend;
  return *backend;
}

}  // namespace
}  // namespace mock

extern "C" OD_EXPORT od::rt::Backend* opdock_backend_entry(const char* build) {
  return std::strcmp(build, od::rt::kBackendBuild) == 0 ? &mock::instance() : nullptr;
}

extern "C" OD_EXPORT mock::Control* mock_control() { return &mock::instance(); }
