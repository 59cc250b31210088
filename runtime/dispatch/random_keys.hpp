// Each sample's random key. Results depend on this derivation, so it never changes.
#pragma once

#include <opdock/options.h>

#include <cstdint>
#include <span>

namespace od::rt {

// Fills four words a sample: Philox under the seed, of the counter {index low, index high, epoch,
// node}. Without a key, the seed is the process's own, and the index counts on from call to call.
void derive_keys(const od_random_key* key, std::span<uint32_t> words);

}  // namespace od::rt
