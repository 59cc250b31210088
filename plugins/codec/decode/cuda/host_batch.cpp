#include "codec/decode/cuda/host_batch.hpp"

#include <atomic>
#include <thread>
#include <utility>
#include <vector>

#include "codec/decode/cuda/check.hpp"

namespace od::codec {
namespace {

// A smaller copy costs more to queue than to make, so it waits for its neighbours.
constexpr int64_t kWorthACopy = 2 << 20;

// Pinned memory for the images, back to back, and their way to the device.
class Staging {
 public:
  Staging(Call call, std::span<const int64_t> samples)
      : call_(call), samples_(samples), offsets_(samples.size() + 1), ready_(samples.size()) {
    for (size_t at = 0; at < samples.size(); ++at) {
      offsets_[at + 1] = offsets_[at] + image(at).bytes();
    }
    pixels_ = call.scratch<uint8_t>(offsets_.back(), OD_SCRATCH_PINNED);
  }

  [[nodiscard]] Output image(size_t at) const { return call_.output(0, samples_[at]); }
  [[nodiscard]] uint8_t* pixels(size_t at) const { return pixels_ + offsets_[at]; }
  void set_ready(size_t at) { ready_[at].store(true, std::memory_order_release); }

  // Queues the images before the first that is not ready, if they have that many bytes. Outputs
  // that adjoin share a copy.
  void upload(int64_t least_bytes) {
    size_t end = sent_;
    while (end < ready_.size() && ready_[end].load(std::memory_order_acquire)) ++end;
    if (bytes(sent_, end) < least_bytes) return;
    while (sent_ < end) {
      const size_t first = sent_++;
      while (sent_ < end && image(sent_).data() == image(first).data() + bytes(first, sent_)) {
        ++sent_;
      }
      cudaError_t status = copy(first, sent_);
      // CUDA refuses a copy across allocations, which may adjoin by chance.
      if (status == cudaErrorInvalidValue) {
        (void)cudaGetLastError();
        status = cudaSuccess;
        for (size_t at = first; at < sent_ && status == cudaSuccess; ++at) {
          status = copy(at, at + 1);
        }
      }
      check(status, "to upload an image");
    }
  }

 private:
  [[nodiscard]] int64_t bytes(size_t first, size_t end) const {
    return offsets_[end] - offsets_[first];
  }

  [[nodiscard]] cudaError_t copy(size_t first, size_t end) const {
    return cudaMemcpyAsync(image(first).data(), pixels(first), bytes(first, end),
                           cudaMemcpyHostToDevice, call_.stream<cudaStream_t>());
  }

  Call call_;
  std::span<const int64_t> samples_;
  std::vector<int64_t> offsets_;
  std::vector<std::atomic<bool>> ready_;
  uint8_t* pixels_;
  size_t sent_ = 0;
};

}  // namespace

void decode_and_upload(Call call, Mode mode, bool orient, std::span<const int64_t> samples,
                       const std::function<void()>& meanwhile) {
  if (samples.empty()) {
    meanwhile();
    return;
  }
  Staging staging(call, samples);
  const auto decode = [&](size_t at) {
    File(call.input(0, samples[at]))
        .decode(mode, orient, call.input(1, samples[at]), staging.image(at), staging.pixels(at));
  };
  // Only the caller uses CUDA: the device is current on no other thread, and a stream's handle may
  // mean another stream there.
  const std::thread::id caller = std::this_thread::get_id();
  bool has_run_meanwhile = false;
  // Files differ much in their cost, so threads take them one by one, whatever range they get.
  std::atomic<size_t> next{0};
  call.parallel_for(std::ssize(samples) + 1, 1, [&](int64_t /*begin*/, int64_t /*end*/) {
    const bool is_caller = std::this_thread::get_id() == caller;
    if (is_caller && !std::exchange(has_run_meanwhile, true)) meanwhile();
    for (size_t at = next++; at < samples.size(); at = next++) {
      (void)guarded(call.get(), samples[at], [&] { decode(at); });
      staging.set_ready(at);  // a bad file must not hold up the uploads after it
      if (is_caller) staging.upload(kWorthACopy);
    }
  });
  if (!has_run_meanwhile) meanwhile();
  staging.upload(0);
}

}  // namespace od::codec
