#include <atomic>
#include <vector>

#include "codec/decode/cuda_check.hpp"
#include "codec/decode/host_batch.hpp"

namespace od::codec {
namespace {

// A smaller copy costs more to queue than to make, so it waits for its neighbours.
constexpr int64_t kWorthACopy = 2 << 20;

// Pinned memory for the images, back to back, and their way to the device.
class Staging final : public Uploader {
 public:
  Staging(Call call, std::span<const int64_t> samples)
      : call_(call), samples_(samples), offsets_(samples.size() + 1), ready_(samples.size()) {
    for (size_t at = 0; at < samples.size(); ++at) {
      offsets_[at + 1] = offsets_[at] + image(at).bytes();
    }
    pixels_ = call.scratch<uint8_t>(offsets_.back(), OD_SCRATCH_PINNED);
  }

  void fill(size_t at, const std::function<void(uint8_t*)>& decode) override {
    // A bad file must not hold up the uploads after it.
    (void)guarded(call_.get(), samples_[at], [&] { decode(pixels(at)); });
    ready_[at].store(true, std::memory_order_release);
  }

  void send(bool is_last) override { upload(is_last ? 0 : kWorthACopy); }

 private:
  [[nodiscard]] Output image(size_t at) const { return call_.output(0, samples_[at]); }
  [[nodiscard]] uint8_t* pixels(size_t at) const { return pixels_ + offsets_[at]; }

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

std::unique_ptr<Uploader> cuda_uploader(Call call, std::span<const int64_t> samples) {
  return std::make_unique<Staging>(call, samples);
}

}  // namespace od::codec
