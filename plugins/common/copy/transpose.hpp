// Transposition by vectors, for the processor at hand. Pointers need no alignment.
#pragma once

#include <cstddef>
#include <cstdint>

namespace od {

constexpr int64_t kCacheLine = 64;

// Transposes `rows` rows of `columns` units of 1, 2, 4 or 8 bytes. Both counts
// are multiples of the units in 16 bytes.
void transpose_block(int64_t unit, std::byte* to, int64_t to_pitch, const std::byte* from,
                     int64_t from_pitch, int64_t rows, int64_t columns);

struct Corner {
  static constexpr int64_t kSpareBytes = 4;  // that may be written after each of its lines
  int64_t rows = 0;
  int64_t columns = 0;
};

// Transposes as much of a tile in memory as vectors can, which for some units is nothing.
Corner transpose_corner(int64_t unit, std::byte* to, int64_t to_pitch, const std::byte* from,
                        int64_t from_pitch, int64_t rows, int64_t columns);

}  // namespace od
