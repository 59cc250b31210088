// Vulkan devices. It loads without a loader or a driver, and then says so.
//
// A device has one queue, which does its work in the order of the calls. So a stream is only a
// number, an event is a point of the device's timeline, and no stream has to wait for another.
#include "backends/vulkan/vulkan_backend.hpp"

#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <optional>

#include "backends/vulkan/context.hpp"
#include "backends/vulkan/instance.hpp"
#include "support/growing_list.hpp"

namespace od::rt::vk {
namespace {

using Event = std::atomic<uint64_t>;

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

  void dispatch(int device, void* pipeline, const od_vulkan_dispatch& run) override {
    on(device).dispatch(static_cast<VkPipeline>(pipeline), run);
  }

  void* enter(int /*device*/) override { return nullptr; }

  // A kernel's dispatches go out together.
  void leave(int device, void* /*previous*/) noexcept override {
    try {
      if (Context* context = started(device)) context->timeline().send();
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

  void transfer(int device, void* /*stream*/, Direction direction, void* to, const void* from,
                size_t bytes) override {
    on(device).transfer(direction, to, from, bytes);
    on(device).timeline().send();
  }

  void copy(int device, void* /*stream*/, void* to, const void* from, const Walk<2>& walk,
            int64_t item) override {
    on(device).copy(to, from, walk, item);
    on(device).timeline().send();
  }

  void* create_stream(int /*device*/) override { return reinterpret_cast<void*>(++streams_); }
  void destroy_stream(int /*device*/, void* /*stream*/) noexcept override {}

  StreamState inspect(int /*device*/, void* stream) override {
    const auto id = reinterpret_cast<uintptr_t>(stream);
    if (id > streams_) fail(OD_ERROR_VALUE, "the Vulkan stream is not one of od_stream_create");
    return {id, false, stream};
  }

  void* create_event(int /*device*/) override { return new Event(0); }

  void record(int device, void* event, void* /*stream*/) override { record_all(device, event); }

  void record_all(int device, void* event) override {
    Context* context = started(device);
    *static_cast<Event*>(event) = context != nullptr ? context->timeline().end() : 0;
  }

  bool is_done(int device, void* event) override {
    Context* context = started(device);
    return context == nullptr || context->timeline().is_done(*static_cast<Event*>(event));
  }

  void wait_on_host(int device, void* event) override {
    if (Context* context = started(device)) {
      context->timeline().wait_on_host(*static_cast<Event*>(event));
    }
  }

  void wait_on_stream(int /*device*/, void* /*event*/, void* /*stream*/) override {}

  bool drain(int device) noexcept override try {
    Event all;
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

  void* record_time(int device, void* /*stream*/) override {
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

  void delay(int device, void* /*stream*/, uint32_t microseconds) override {
    on(device).timeline().pause(microseconds);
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
      if (one.found && one.context != nullptr) one.context.load()->timeline().finish();
    });
  }

  // A driver's compiler sets exit handlers as it goes, which would run before ours. The objects of
  // the main thread end before all of them.
  static void finish_with_main_thread() {
    struct Watch {
      ~Watch() {
        if (gettid() == getpid()) finish();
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
  std::atomic<uintptr_t> streams_{0};
};

}  // namespace

extern "C" OD_EXPORT Backend* opdock_backend_entry(const char* build) {
  return std::strcmp(build, kBackendBuild) == 0 ? new Devices : nullptr;
}

}  // namespace od::rt::vk
