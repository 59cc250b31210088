#include "codec/decode/host_batch.hpp"

#include <atomic>
#include <thread>
#include <utility>

namespace od::codec {
namespace {

// For a device whose streams any thread may use: each queues its own image.
class Copies final : public Uploader {
 public:
  Copies(Call call, std::span<const int64_t> samples) : call_(call), samples_(samples) {}

  void fill(size_t at, const std::function<void(uint8_t*)>& decode) override {
    (void)guarded(call_.get(), samples_[at], [&] { copy(call_.output(0, samples_[at]), decode); });
  }

 private:
  void copy(Output image, const std::function<void(uint8_t*)>& decode) const {
    const auto& calls = *static_cast<const od_calls_extension*>(
        call_.get()->host->extension(OD_CALLS_EXTENSION, 1));
    const od_stream stream{sizeof(od_stream), call_.device(), call_.stream(), 0};
    const auto pixels = std::make_unique_for_overwrite<uint8_t[]>(image.bytes());
    decode(pixels.get());
    od_tensor decoded{image.get()->version, nullptr, nullptr, 0, image.get()->dl_tensor};
    decoded.dl_tensor.data = pixels.get();
    decoded.dl_tensor.device = {kDLCPU, 0};
    decoded.dl_tensor.byte_offset = 0;
    const od_status status = calls.tensor_copy(image.get(), &decoded, &stream);
    if (status != OD_OK) fail(status, calls.last_error()->message);
  }

  Call call_;
  std::span<const int64_t> samples_;
};

std::unique_ptr<Uploader> uploader_for(Call call, std::span<const int64_t> samples) {
#if OPDOCK_CUDA
  if (call.device().device_type == kDLCUDA) return cuda_uploader(call, samples);
#endif
  return std::make_unique<Copies>(call, samples);
}

}  // namespace

void decode_on_host(Call call, Mode mode, bool orient, std::span<const int64_t> samples,
                    const std::function<void()>& meanwhile) {
  if (samples.empty()) return meanwhile();
  const std::unique_ptr<Uploader> uploader = uploader_for(call, samples);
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
      uploader->fill(at, [&, sample = samples[at]](uint8_t* pixels) {
        File(call.input(0, sample))
            .decode(mode, orient, call.input(1, sample), call.output(0, sample), pixels);
      });
      if (is_caller) uploader->send(false);
    }
  });
  if (!has_run_meanwhile) meanwhile();
  uploader->send(true);
}

}  // namespace od::codec
