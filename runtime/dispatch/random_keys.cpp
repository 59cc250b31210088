#include "dispatch/random_keys.hpp"

#include <opdock/philox.h>
#include <unistd.h>

#include <atomic>
#include <random>

#include "support/sized.hpp"

namespace od::rt {
namespace {

// With the process's id, so that forked children do not repeat each other.
od_random_key unseeded() {
  static const uint64_t seed = [] {
    std::random_device entropy;
    return (uint64_t{entropy()} << 32) | entropy();
  }();
  return {sizeof(od_random_key), seed, 0, static_cast<uint32_t>(getpid()), nullptr, nullptr};
}

}  // namespace

void derive_keys(const od_random_key* key, std::span<uint32_t> words) {
  static constinit std::atomic<uint64_t> drawn{0};
  const size_t samples = words.size() / 4;
  const od_random_key from = key != nullptr ? read_sized(*key, "od_random_key") : unseeded();
  const uint64_t first = key != nullptr ? 0 : drawn.fetch_add(samples, std::memory_order_relaxed);
  for (size_t sample = 0; sample < samples; ++sample) {
    const uint64_t index = from.indices != nullptr ? from.indices[sample] : first + sample;
    uint32_t* counter = &words[4 * sample];
    counter[0] = static_cast<uint32_t>(index);
    counter[1] = static_cast<uint32_t>(index >> 32);
    counter[2] = from.epoch;
    counter[3] = from.node;
    od_philox(from.seeds != nullptr ? from.seeds[sample] : from.seed, counter);
  }
}

}  // namespace od::rt
