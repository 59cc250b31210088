#include "codec/decode/cuda/workspace.hpp"

#include <utility>

#include "codec/decode/cuda/check.hpp"

namespace od::codec {

Workspace::Owned<cudaEvent_t> Workspace::new_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "to make an event");
  return {event, cudaEventDestroy};
}

Workspace::Workspace(const Nvjpeg& nvjpeg, nvjpegHandle_t handle)
    : nvjpeg_(nvjpeg), handle_(handle) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "to make a stream");
  stream_.reset(stream);
}

Workspace::~Workspace() {
  // A failed batch may have left work on nvJPEG's own streams.
  (void)cudaDeviceSynchronize();
  pixels_.reset();
  state_.reset();
  (void)cudaGetLastError();
}

bool Workspace::is_idle() const {
  const bool has_passed = cudaEventQuery(placed_.get()) == cudaSuccess;
  (void)cudaGetLastError();
  return has_passed;
}

void Workspace::reserve(std::span<Decoded> images) {
  check(cudaEventSynchronize(placed_.get()), "to finish an earlier batch");
  int64_t bytes = 0;
  for (const Decoded& image : images) bytes += room_for(image.header);
  if (bytes > capacity_) {
    // Freeing waits for the device, so leave room for the batches to come.
    capacity_ = bytes + bytes / 4;
    pixels_.reset();
    void* memory = nullptr;
    check(cudaMalloc(&memory, capacity_), "to allocate memory for nvJPEG's results");
    pixels_.reset(memory);
  }
  auto* next = static_cast<uint8_t*>(pixels_.get());
  for (Decoded& image : images) image.pixels = std::exchange(next, next + room_for(image.header));
}

void Workspace::start(std::span<const Decoded> images) {
  const auto count = static_cast<int>(images.size());
  files_.clear();
  lengths_.clear();
  targets_.clear();
  for (const Decoded& image : images) {
    files_.push_back(image.file.data());
    lengths_.push_back(image.file.size());
    targets_.push_back({{image.pixels}, {static_cast<size_t>(3 * image.header.width)}});
  }
  if (!state_) {
    nvjpegJpegState_t state = nullptr;
    nvjpeg_.JpegStateCreate(handle_, &state);
    state_.reset(state);
    // Whatever the size, this makes nvJPEG pool its buffers. It decodes without that too.
    (void)nvjpeg_.DecodeBatchedPreAllocate.unchecked(handle_, state, count, 1, 1, NVJPEG_CSS_444,
                                                     NVJPEG_OUTPUT_RGBI);
  }
  nvjpeg_.DecodeBatchedInitialize(handle_, state_.get(), count, 1, NVJPEG_OUTPUT_RGBI);
  nvjpeg_.DecodeBatched(handle_, state_.get(), files_.data(), lengths_.data(), targets_.data(),
                        stream_.get());
  check(cudaEventRecord(decoded_.get(), stream_.get()), "to record an event");
}

void Workspace::finish(Call call, std::span<const Decoded> images) {
  auto* const stream = call.stream<cudaStream_t>();
  check(cudaStreamWaitEvent(stream, decoded_.get(), 0), "to wait for nvJPEG");
  place(call, images);
  check(cudaEventRecord(placed_.get(), stream), "to record an event");
}

}  // namespace od::codec
