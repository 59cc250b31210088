#include "loader/order.hpp"

#include <opdock/philox.h>

#include <algorithm>
#include <array>
#include <bit>

namespace od::rt {
namespace {

constexpr uint32_t kRounds = 8;
constexpr uint32_t kShuffle = 0, kSubstitutes = 1;

}  // namespace

// The all-ones words are the index of no sample, so the key is none that a random operator has.
Permutation::Permutation(int64_t size, uint64_t seed, uint32_t epoch, uint32_t purpose)
    : size_(size),
      half_bits_(
          std::max(4, static_cast<int>(std::bit_width(static_cast<uint64_t>(size - 1)) + 1) / 2)) {
  std::array<uint32_t, 4> words{UINT32_MAX, UINT32_MAX, epoch, purpose};
  od_philox(seed, words.data());
  key_ = uint64_t{words[1]} << 32 | words[0];
}

// A Feistel network permutes a power of four; applying it until the result is in range, the rest.
int64_t Permutation::operator[](int64_t position) const {
  const uint64_t mask = (uint64_t{1} << half_bits_) - 1;
  auto value = static_cast<uint64_t>(position);
  do {
    for (uint32_t round = 0; round < kRounds; ++round) {
      std::array<uint32_t, 4> words{static_cast<uint32_t>(value & mask), round, 0, 0};
      od_philox(key_, words.data());
      value = (value & mask) << half_bits_ | ((value >> half_bits_) ^ (words[0] & mask));
    }
  } while (value >= static_cast<uint64_t>(size_));
  return static_cast<int64_t>(value);
}

// A batch of only the last, incomplete round would be missing in some shards. So the one before
// leaves it a round.
int64_t ShardOrder::batch_end(int64_t position, int64_t size, int64_t batch_size,
                              bool drops_last) const {
  const int64_t end = position + batch_size, full = full_rounds_in(size), all = rounds_in(size);
  if (drops_last) return end <= full ? end : position;
  return end == full && full < all && batch_size > 1 ? end - 1 : std::min(end, all);
}

int64_t ShardOrder::batches_in(int64_t size, int64_t batch_size, bool drops_last) const {
  if (drops_last) return full_rounds_in(size) / batch_size;
  if (batch_size == 1 || count_in(size) == 0) return count_in(size);
  return (rounds_in(size) + batch_size - 1) / batch_size;
}

// Shards with sources of their own count their purposes down, away from those of substitutes.
int64_t ShardOrder::index_at(int64_t position, int64_t size) const {
  const int64_t overall = (position * takers() + turn()) % size;
  const uint32_t purpose = kShuffle - (source_is_shard ? static_cast<uint32_t>(shard) : 0);
  return shuffles ? Permutation(size, seed, epoch, purpose)[overall] : overall;
}

int64_t ShardOrder::substitute_for(int64_t position, int64_t attempt, int64_t size) const {
  const int64_t count = count_in(size);
  const Permutation order(count, seed, epoch,
                          kSubstitutes + static_cast<uint32_t>(position % INT32_MAX));
  return order[attempt];
}

}  // namespace od::rt
