// The samples of a GPU's call that the host decodes.
#pragma once

#include <functional>
#include <memory>

#include "codec/decode/file.hpp"

namespace od::codec {

// Decodes those samples on the runtime's threads, and queues their uploads. The calling thread runs
// `meanwhile` once, before it joins in. A bad sample is reported to the host, which fails the call,
// and the others go on.
void decode_on_host(Call call, Mode mode, bool orient, std::span<const int64_t> samples,
                    const std::function<void()>& meanwhile);

// The way of those samples' pixels to the device.
class Uploader {
 public:
  virtual ~Uploader() = default;

  // Any thread. Gives `decode` memory for an image, and reports what that throws.
  virtual void fill(size_t at, const std::function<void(uint8_t*)>& decode) = 0;
  // Only the call's own thread. Queues what has been filled, if that is worth it.
  virtual void send(bool /*is_last*/) {}
};

std::unique_ptr<Uploader> cuda_uploader(Call call, std::span<const int64_t> samples);

}  // namespace od::codec
