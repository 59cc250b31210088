// Which sample comes when. docs/loader.md states this, and it never changes.
#pragma once

#include <cstdint>

namespace od::rt {

// A random order of 0 to size - 1, of which any item can be found alone.
class Permutation {
 public:
  Permutation(int64_t size, uint64_t seed, uint32_t epoch, uint32_t purpose);

  int64_t operator[](int64_t position) const;

 private:
  int64_t size_;
  uint64_t key_;
  int half_bits_;
};

// One epoch of one shard.
struct Selection {
  uint64_t seed = 0;
  uint32_t epoch = 0;
  int32_t shard = 0, num_shards = 1;
  bool shuffles = false;

  // Every shard has as many.
  [[nodiscard]] int64_t count_in(int64_t size) const {
    return (size + num_shards - 1) / num_shards;
  }
  // The source's index of the shard's sample at that position.
  [[nodiscard]] int64_t index_at(int64_t position, int64_t size) const;
  // The position of that attempt at replacing a sample. Attempts go through the whole shard.
  [[nodiscard]] int64_t substitute_for(int64_t position, int64_t attempt, int64_t size) const;
};

}  // namespace od::rt
