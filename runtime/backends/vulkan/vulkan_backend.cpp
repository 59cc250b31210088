// Vulkan devices. It loads without a loader or a driver, and then says so.
//
// All streams of the user's share the device's first queue, which does its work in the order of the
// calls. The runtime's side streams take turns on the other queues, where there are any. A stream
// is a number, whose remainder names its queue, and an event is a point of each queue's timeline.
#include "backends/vulkan/vulkan_backend.hpp"

#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <optional>

#include "backends/vulkan/context.hpp"
#include "backends/vulkan/instance.hpp"
#include "platform.hpp"
#include "support/growing_list.hpp"

namespace od::rt::vk {
namespace {

using Event = std::array<std::atomic<uint64_t>, kMostQueues>;

size_t lane_of(void* stream) { return reinterpret_cast<uintptr_t>(stream) % kMostQueues; }

class Devices final : public VulkanBackend {
 public:
  std::vector<DeviceModel> discover() override {
    self = this;
    process = getpid();
    finish_with_main_thread();
    std::vector<DeviceModel> models;
    for (Instance::Found& found : instance_.emplace().discover()) {
      models.push_back(found.model);
      slots_.add(count_++, std::move(found));
    }
    return models;
  }

  std::pair<int, DeviceModel> adopt(const od_vulkan_device& app) override {
    const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(app.get_instance_proc_addr);
    const InstanceApi api(find != nullptr ? find : open_loader(),
                          static_cast<VkInstance>(app.instance));
    DeviceModel model = model_of(api, static_cast<VkPhysicalDevice>(app.physical_device));
    auto context = std::make_unique<Context>(Link(api, app));
    const std::scoped_lock lock(mutex_);
    slots_.add(count_, std::nullopt).context = context.release();
    return {count_++, std::move(model)};
  }

  bool is_adopted(int device) override { return !slot(device).found; }

  void release(int device) override { delete slot(device).context.exchange(nullptr); }

  void wait(int device, uint64_t semaphore, uint64_t value) override {
    on(device).timeline().wait({reinterpret_cast<VkSemaphore>(semaphore), value});
  }

  void signal(int device, uint64_t semaphore, uint64_t value) override {
    on(device).timeline().signal({reinterpret_cast<VkSemaphore>(semaphore), value});
  }

  const char* refusal(int device, Words code) override {
    return on(device).features().refusal(code);
  }

  void* compile(int device, Words code, Words specializations) override {
    return on(device).pipelines().get(code, specializations);
  }

  void dispatch(int device, void* stream, void* pipeline, const od_vulkan_dispatch& run) override {
    on(device).dispatch(lane(device, stream), static_cast<VkPipeline>(pipeline), run);
  }

  void* enter(int /*device*/) override { return nullptr; }

  // A kernel's dispatches go out together.
  void leave(int device, void* /*previous*/) noexcept override {
    try {
      each_timeline(device, [](size_t /*at*/, Timeline& timeline) { timeline.send(); });
    } catch (...) {  // NOLINT(bugprone-empty-catch): the next call or wait throws it
    }
  }

  void* allocate(int device, Memory kind, size_t bytes) override {
    return on(device).heap(kind).allocate(bytes);
  }

  void free(int device, Memory kind, void* memory) noexcept override {
    if (Context* context = started(device)) context->heap(kind).free(memory);
  }

  const od_vulkan_buffer* buffer_of(int device, const void* memory) override {
    return &on(device).heap(Memory::kDevice).find(memory).buffer->described();
  }

  void transfer(int device, void* stream, Direction direction, void* to, const void* from,
                size_t bytes) override {
    on(device).transfer(lane(device, stream), direction, to, from, bytes);
    lane(device, stream).timeline.send();
  }

  void copy(int device, void* stream, void* to, const void* from, const Walk<2>& walk,
            int64_t item) override {
    on(device).copy(lane(device, stream), to, from, walk, item);
    lane(device, stream).timeline.send();
  }

  void* create_stream(int /*device*/) override {
    return reinterpret_cast<void*>(++streams_ * kMostQueues);
  }

  void* create_side_stream(int device) override {
    const size_t others = on(device).lanes().size() - 1, number = ++streams_;
    return reinterpret_cast<void*>(number * kMostQueues + (others > 0 ? 1 + sides_++ % others : 0));
  }

  void destroy_stream(int /*device*/, void* /*stream*/) noexcept override {}

  StreamState inspect(int device, void* stream) override {
    const auto id = reinterpret_cast<uintptr_t>(stream);
    if (id / kMostQueues > streams_ ||
        (lane_of(stream) > 0 && lane_of(stream) >= on(device).lanes().size()))
      fail(OD_ERROR_VALUE, "the Vulkan stream is not one of od_stream_create");
    return {id, false, stream};
  }

  void* create_event(int /*device*/) override { return new Event{}; }

  void record(int device, void* event, void* stream) override {
    each_timeline(device, [&](size_t at, Timeline& timeline) {
      (*static_cast<Event*>(event))[at] = at == lane_of(stream) ? timeline.end() : 0;
    });
  }

  void record_all(int device, void* event) override {
    each_timeline(device, [&](size_t at, Timeline& timeline) {
      (*static_cast<Event*>(event))[at] = timeline.end();
    });
  }

  bool is_done(int device, void* event) override {
    bool all = true;
    each_timeline(device, [&](size_t at, Timeline& timeline) {
      all = all && timeline.is_done((*static_cast<Event*>(event))[at]);
    });
    return all;
  }

  void wait_on_host(int device, void* event) override {
    each_timeline(device, [&](size_t at, Timeline& timeline) {
      const uint64_t point = (*static_cast<Event*>(event))[at];
      if (point > 0 || at == 0) timeline.wait_on_host(point);
    });
  }

  void wait_on_stream(int device, void* event, void* stream) override {
    each_timeline(device, [&](size_t at, Timeline& timeline) {
      lane(device, stream).timeline.wait(timeline, (*static_cast<Event*>(event))[at]);
    });
  }

  bool drain(int device) noexcept override try {
    Event all{};
    record_all(device, &all);
    wait_on_host(device, &all);
    return true;
  } catch (...) {
    return false;
  }

  void give_to_graph(int /*device*/, void* /*stream*/, void (* /*end*/)(void*),
                     void* /*data*/) override {
    fail(OD_ERROR_UNSUPPORTED, "the device has no graph capture");
  }

  // The first queue has the clock.
  void* record_time(int device, void* stream) override {
    Timeline &first = on(device).timeline(), &own = lane(device, stream).timeline;
    first.wait(own, own.end());
    own.wait(first, first.end());
    return on(device).timestamps().record();
  }

  double seconds_between(int device, void* begin, void* end) override {
    return on(device).timestamps().seconds_between(*static_cast<Timestamps::Reading*>(begin),
                                                   *static_cast<Timestamps::Reading*>(end));
  }

  void forget_time(int device, void* time) noexcept override {
    if (Context* context = started(device)) {
      context->timestamps().forget(static_cast<Timestamps::Reading*>(time));
    }
  }

  void delay(int device, void* stream, uint32_t microseconds) override {
    lane(device, stream).timeline.pause(microseconds);
  }

 private:
  struct Slot {
    int ordinal;
    std::optional<Instance::Found> found;    // none for an adopted device
    std::atomic<Context*> context{nullptr};  // null before its first use, and after its release
  };

  Slot& slot(int device) {
    return *slots_.find([device](const Slot& one) { return one.ordinal == device; });
  }

  Context* started(int device) { return slot(device).context.load(std::memory_order_acquire); }

  Lane& lane(int device, void* stream) { return on(device).lanes()[lane_of(stream)]; }

  // Of a device that has been started.
  template <class Visit>
  void each_timeline(int device, const Visit& visit) {
    Context* context = started(device);
    for (size_t at = 0; context != nullptr && at < context->lanes().size(); ++at)
      visit(at, context->lanes()[at].timeline);
  }

  Context& on(int device) {
    finish_with_main_thread();
    if (Context* context = started(device)) return *context;
    const std::scoped_lock lock(mutex_);
    Slot& unused = slot(device);
    if (!instance_ || !unused.found) fail(OD_ERROR_DEVICE, "vulkan:", device, " has been released");
    if (unused.context == nullptr) {
      unused.context = new Context(instance_->connect(*unused.found));
      (void)std::atexit(finish);
    }
    return *unused.context;
  }

  // A driver may end itself at exit, and must have no work and no caller then. An adopted device is
  // its app's to release.
  static void finish() noexcept {
    if (getpid() != process) return;
    self->slots_.each([](const Slot& one) {
      if (one.found && one.context != nullptr) one.context.load()->finish();
    });
  }

  // A driver's compiler sets exit handlers as it goes, which would run before ours. The objects of
  // the main thread end before all of them.
  static void finish_with_main_thread() {
    struct Watch {
      ~Watch() {
        if (platform::is_main_thread()) finish();
      }
    };
    [[maybe_unused]] thread_local const Watch watch;
  }

  static inline const Devices* self = nullptr;
  static inline pid_t process = 0;
  std::optional<Instance> instance_;
  GrowingList<Slot> slots_;
  std::mutex mutex_;
  int count_ = 0;
  std::atomic<uintptr_t> streams_{0}, sides_{0};
};

}  // namespace

extern "C" OD_EXPORT Backend* opdock_backend_entry(const char* build) {
  return std::strcmp(build, kBackendBuild) == 0 ? new Devices : nullptr;
}

}  // namespace od::rt::vk
