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

int64_t Selection::index_at(int64_t position, int64_t size) const {
  const int64_t overall = (position * num_shards + shard) % size;
  return shuffles ? Permutation(size, seed, epoch, kShuffle)[overall] : overall;
}

int64_t Selection::substitute_for(int64_t position, int64_t attempt, int64_t size) const {
  const int64_t count = count_in(size);
  const Permutation order(count, seed, epoch,
                          kSubstitutes + static_cast<uint32_t>(position % INT32_MAX));
  return order[attempt];
}

}  // namespace od::rt
