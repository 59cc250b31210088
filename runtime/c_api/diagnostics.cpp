// The C API: timing, capture, tracing and leaks.
#include <opdock/diagnostics.h>

#include "device/devices.hpp"
#include "device/timestamp.hpp"
#include "device/trace.hpp"
#include "support/failure.hpp"
#include "support/sized.hpp"
#include "tensor/tensor.hpp"

using namespace od::rt;

struct od_capture {
  Device& device;
  void* graph = nullptr;
};

namespace {

Queue queue_of(const od_stream* given) {
  const od_stream stream = read_stream(need(given, "stream"));
  return {find_device(stream.device), stream.handle};
}

const Timestamp& timestamp_of(const od_timestamp* handle, const char* name) {
  return static_cast<const Timestamp&>(need(handle, name));
}

}  // namespace

od_status od_timestamp_record(const od_stream* stream, od_timestamp** timestamp) {
  return boundary([&] {
    od_timestamp*& result = need(timestamp, "timestamp");
    const Queue queue = queue_of(stream);
    queue.refuse_in_capture("a timestamp");
    result = new Timestamp(queue.device(), queue.stream());
  });
}

od_status od_timestamp_seconds(const od_timestamp* begin, const od_timestamp* end,
                               double* seconds) {
  return boundary([&] {
    need(seconds, "seconds") = timestamp_of(end, "end").seconds_since(timestamp_of(begin, "begin"));
  });
}

void od_timestamp_release(od_timestamp* timestamp) { delete static_cast<Timestamp*>(timestamp); }

od_status od_stream_delay(const od_stream* stream, uint32_t microseconds) {
  constexpr uint32_t kLongest = 10'000'000;
  return boundary([&] {
    if (microseconds > kLongest) {
      od::fail(OD_ERROR_VALUE, "the delay is ", microseconds, " us; expected at most ", kLongest);
    }
    const Queue queue = queue_of(stream);
    queue.device().backend().delay(queue.device().ordinal(), queue.stream(), microseconds);
  });
}

od_status od_capture_begin(const od_stream* stream) {
  return boundary([&] {
    const Queue queue = queue_of(stream);
    queue.refuse_in_capture("beginning a capture");
    if (queue.stream() == nullptr && !queue.device().is_host()) {
      od::fail(OD_ERROR_VALUE, "the default stream cannot be captured");
    }
    queue.device().backend().begin_capture(queue.device().ordinal(), queue.stream());
  });
}

od_status od_capture_end(const od_stream* stream, od_capture** capture) {
  return boundary([&] {
    od_capture*& result = need(capture, "capture");
    const Queue queue = queue_of(stream);
    if (!queue.is_capturing()) od::fail(OD_ERROR_VALUE, "the stream is not being captured");
    std::unique_ptr<od_capture> made(new od_capture{queue.device()});
    made->graph = queue.device().backend().end_capture(queue.device().ordinal(), queue.stream());
    result = made.release();
  });
}

od_status od_capture_launch(const od_capture* capture, const od_stream* stream) {
  return boundary([&] {
    const Device& device = need(capture, "capture").device;
    const Queue queue = queue_of(stream);
    if (&queue.device() != &device) {
      od::fail(OD_ERROR_VALUE, "the stream is on ", queue.device().name(),
               ", but the capture is of ", device.name());
    }
    device.backend().launch_graph(device.ordinal(), capture->graph, queue.stream());
  });
}

void od_capture_release(od_capture* capture) {
  const std::unique_ptr<od_capture> ended(capture);
  if (capture == nullptr || capture->device.is_inherited()) return;
  capture->device.backend().destroy_graph(capture->device.ordinal(), capture->graph);
}

od_status od_trace_begin() { return boundary(begin_trace); }

od_status od_trace_end(void (*visit)(void*, const od_span*), void* data) {
  return boundary([&] { end_trace(visit, data); });
}

int64_t od_live_tensors() {
  collect(Sweep::kAll);
  return Tensor::live();
}
