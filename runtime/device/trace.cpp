#include "device/trace.hpp"

#include <chrono>
#include <list>
#include <map>

#include "device/timestamp.hpp"
#include "platform.hpp"
#include "support/process.hpp"

namespace od::rt {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMostSpans = 1'000'000;

double seconds_between(Clock::time_point begin, Clock::time_point end) {
  return std::chrono::duration<double>(end - begin).count();
}

}  // namespace

struct Span::Record {
  od_span span;
  std::string name;
  Clock::time_point began;
  Device* device = nullptr;
  std::optional<Timestamp> device_begin = {}, device_end = {};
};

namespace {

struct Trace {
  Clock::time_point began;
  std::list<std::unique_ptr<Span::Record>> records;
};

// One moment by a device's clock, and by the host's.
struct Anchor {
  explicit Anchor(Device& device) : stream(device), on_device(device, stream.handle()) {
    (void)on_device.seconds_since(on_device);
    on_host = Clock::now();
  }

  Device::SideStream stream;
  Timestamp on_device;
  Clock::time_point on_host;
};

}  // namespace

constinit std::atomic<bool> is_tracing{false};

void Span::begin(int32_t kind, const char* name, const Queue* queue, int64_t bytes) noexcept {
  if (queue != nullptr && queue->is_capturing()) return;
  try {
    auto record = std::make_unique<Record>();
    record->name = name;
    od_span& span = record->span = sized<od_span>();
    span.kind = kind;
    span.bytes = bytes;
    span.device = queue != nullptr ? queue->device().id() : DLDevice{kDLCPU, 0};
    span.lane = queue != nullptr ? queue->stream_id() : platform::thread_id();
    if (queue != nullptr) {
      record->device = &queue->device();
      record->device_begin.emplace(queue->device(), queue->stream());
    }
    record->began = Clock::now();
    queue_ = queue;
    record_ = record.release();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

void Span::end() noexcept {
  std::unique_ptr<Record> record(record_);
  try {
    record->span.seconds = seconds_between(record->began, Clock::now());
    if (queue_ != nullptr) record->device_end.emplace(queue_->device(), queue_->stream());
    Trace& trace = immortal<Trace>();
    const std::scoped_lock lock(process_mutex());
    if (is_tracing && record->began >= trace.began && trace.records.size() < kMostSpans) {
      trace.records.push_back(std::move(record));
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

void begin_trace() {
  Trace& trace = immortal<Trace>();
  const std::scoped_lock lock(process_mutex());
  if (is_tracing) fail(OD_ERROR_UNSUPPORTED, "a trace is being recorded already");
  trace.began = Clock::now();
  is_tracing = true;
}

void end_trace(void (*visit)(void*, const od_span*), void* data) {
  Trace ended;
  {
    Trace& trace = immortal<Trace>();
    const std::scoped_lock lock(process_mutex());
    if (!is_tracing.exchange(false)) fail(OD_ERROR_VALUE, "no trace is being recorded");
    std::swap(ended, trace);
  }
  if (visit == nullptr) return;
  std::map<Device*, Anchor> anchors;
  for (const std::unique_ptr<Span::Record>& record : ended.records) {
    od_span span = record->span;
    span.name = record->name.c_str();
    span.begin = seconds_between(ended.began, record->began);
    if (record->device_begin && record->device_end) {
      const Anchor& anchor = anchors.try_emplace(record->device, *record->device).first->second;
      span.seconds = record->device_end->seconds_since(*record->device_begin);
      span.begin = seconds_between(ended.began, anchor.on_host) +
                   record->device_begin->seconds_since(anchor.on_device);
    }
    visit(data, &span);
  }
}

}  // namespace od::rt
