// The threads that CPU kernels share.
#pragma once

#include <cstdint>

namespace od::rt {

// The least that is worth another thread's copying.
constexpr int64_t kBytesPerTask = 256 << 10;

using RangeBody = void (*)(void* data, int64_t begin, int64_t end);

// As od_host.parallel_for. Once all ranges have ended, it rethrows the first exception of any.
void parallel_for(int64_t count, int64_t grain, RangeBody body, void* data);

template <class Body>
void parallel_for(int64_t count, int64_t grain, Body body) {
  const auto call = [](void* data, int64_t begin, int64_t end) {
    (*static_cast<Body*>(data))(begin, end);
  };
  parallel_for(count, grain, call, &body);
}

void set_num_threads(int32_t count);
int32_t num_threads() noexcept;

}  // namespace od::rt
