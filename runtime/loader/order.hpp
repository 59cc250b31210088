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

// One epoch of one shard. The shards take samples in rounds, one each, and a position counts those.
struct ShardOrder {
  uint64_t seed = 0;
  uint32_t epoch = 0;
  int32_t shard = 0, num_shards = 1;
  bool shuffles = false;
  bool pads = false;             // a last round that runs out of samples is filled with repeats
  bool source_is_shard = false;  // the other shards have sources of their own

  // How many shards take from the source, and this one's turn in each round.
  [[nodiscard]] int32_t takers() const { return source_is_shard ? 1 : num_shards; }
  [[nodiscard]] int32_t turn() const { return source_is_shard ? 0 : shard; }

  [[nodiscard]] int64_t rounds_in(int64_t size) const { return (size + takers() - 1) / takers(); }
  // Those in which every shard has a sample.
  [[nodiscard]] int64_t full_rounds_in(int64_t size) const {
    return pads ? rounds_in(size) : size / takers();
  }
  // This shard's samples.
  [[nodiscard]] int64_t count_in(int64_t size) const {
    return pads ? rounds_in(size) : (size + takers() - 1 - turn()) / takers();
  }

  // Where the batch that starts at `position` ends; at `position` if there is none. `size` may be
  // what has been read of a longer source, if that reaches a round beyond a full batch.
  [[nodiscard]] int64_t batch_end(int64_t position, int64_t size, int64_t batch_size,
                                  bool drops_last) const;
  [[nodiscard]] int64_t batches_in(int64_t size, int64_t batch_size, bool drops_last) const;

  // The source's index of the shard's sample at that position.
  [[nodiscard]] int64_t index_at(int64_t position, int64_t size) const;
  // The position of that attempt at replacing a sample. Attempts go through the whole shard.
  [[nodiscard]] int64_t substitute_for(int64_t position, int64_t attempt, int64_t size) const;
  // What a sample's random values are keyed by.
  [[nodiscard]] uint64_t random_index(int64_t index) const {
    return source_is_shard ? static_cast<uint64_t>(index) * num_shards + shard : index;
  }
};

}  // namespace od::rt
