#include "common/copy/cpu.hpp"

#include <cstring>
#include <memory>

#include "common/copy/cpu_simd.hpp"
#include "common/copy/transpose.hpp"

namespace od {
namespace {

using Axis = CopyPlan::Axis;
using Offsets = Walk<2>::Offsets;

// Two axes, unit by unit. `inner` should be the longer.
void gather(int64_t unit, std::byte* to, const std::byte* from, Axis inner, Axis outer) {
  const auto loop = [=](auto size) {
    for (int64_t line = 0; line < outer.extent; ++line) {
      std::byte* target = to + line * outer.step[0];
      const std::byte* source = from + line * outer.step[1];
#pragma GCC unroll 4
      for (int64_t at = 0; at < inner.extent; ++at) {
        std::memcpy(target + at * inner.step[0], source + at * inner.step[1], size);
      }
    }
  };
  if (!with_constant<1, 2, 3, 4, 6, 8, 12, 16>(unit, loop)) loop(static_cast<size_t>(unit));
}

// `count` steps along a plan, in pieces that stay in the cache while `across` is worked through.
void gather_groups(const CopyPlan& plan, std::byte* to, const std::byte* from, int64_t count) {
  constexpr int64_t kPiece = 256;
  for (int64_t at = 0; at < count; at += kPiece) {
    gather(plan.unit, to + at * plan.along.step[0], from + at * plan.along.step[1],
           {std::min(kPiece, count - at), plan.along.step}, plan.across);
  }
}

Shuffle make_shuffle(const CopyPlan& plan) {
  const int64_t group = plan.along.step[0];
  Shuffle shuffle;
  for (shuffle.groups = Shuffle::kBytes / group; shuffle.groups > 0; --shuffle.groups) {
    const int64_t along = (shuffle.groups - 1) * plan.along.step[1];
    const int64_t across = (plan.across.extent - 1) * plan.across.step[1];
    shuffle.lowest = std::min<int64_t>(along, 0) + std::min<int64_t>(across, 0);
    if (std::abs(along) + std::abs(across) + plan.unit <= Shuffle::kBytes) break;
  }
  for (int64_t byte = 0; byte < shuffle.groups * group; ++byte) {
    shuffle.table[byte] = static_cast<uint8_t>(byte / group * plan.along.step[1] +
                                               byte % group / plan.unit * plan.across.step[1] +
                                               byte % plan.unit - shuffle.lowest);
  }
  return shuffle;
}

void copy_pattern(const CopyPlan& plan, const Shuffle& shuffle, std::byte* to,
                  const std::byte* from, int64_t count) {
  const auto [group, stride] = plan.along.step;
  const auto readable = [&](int64_t at) {
    return plan.bounds.high - (from + at * plan.along.step[1]) >= shuffle.lowest + Shuffle::kBytes;
  };
  // A shuffle's spare bytes must lie inside the source, and inside this run of the destination.
  int64_t first = 0;
  while (first < count && !readable(first)) ++first;
  const int64_t room = (count - first) * group - Shuffle::kBytes;
  int64_t steps = room >= 0 ? room / (shuffle.groups * group) + 1 : 0;
  while (steps > 0 && !readable(first + (steps - 1) * shuffle.groups)) --steps;
  const int64_t done = first + steps * shuffle.groups;
  gather_groups(plan, to, from, first);
  shuffle_groups(plan, shuffle, to + first * group, from + first * stride, steps);
  gather_groups(plan, to + done * group, from + done * stride, count - done);
}

int64_t buffer_pitch(int64_t bytes) { return divide_up(bytes + Corner::kSpareBytes, 32) * 32; }

// A tile goes through a buffer, so that both sides move in whole cache lines: with a pitch that is
// a power of two, the lines of a tile would otherwise evict each other.
void copy_tile(const CopyPlan& plan, std::byte* to, const std::byte* from, int64_t rows,
               int64_t columns, std::byte* buffer) {
  const int64_t unit = plan.unit;
  const int64_t from_pitch = plan.along.step[1];
  const int64_t bytes = rows * unit;
  const int64_t pitch = buffer_pitch(bytes);
  const Corner done = transpose_corner(unit, buffer, pitch, from, from_pitch, rows, columns);
  gather(unit, buffer + done.columns * pitch, from + done.columns * unit,
         {done.rows, {unit, from_pitch}}, {columns - done.columns, {pitch, unit}});
  gather(unit, buffer + done.rows * unit, from + done.rows * from_pitch, {columns, {pitch, unit}},
         {rows - done.rows, {unit, from_pitch}});
  constexpr int64_t kLinesAhead = 4;
  const int64_t to_pitch = plan.across.step[0];
  for (int64_t column = 0; column < columns; ++column) {
    for (int64_t at = 0; column + kLinesAhead < columns && at < bytes; at += kCacheLine) {
      __builtin_prefetch(to + (column + kLinesAhead) * to_pitch + at, 1);
    }
    std::memcpy(to + column * to_pitch, buffer + column * pitch, bytes);
  }
}

void copy_tiles(Call call, const CopyPlan& plan) {
  // What does not stay in the caches gains from longer runs, and so from larger tiles.
  constexpr int64_t kSmallTile = 64 << 10;
  constexpr int64_t kCached = 8 << 20;
  const int64_t bytes = plan.rest.positions() * plan.along.extent * plan.across.extent * plan.unit;
  const int64_t most = bytes > kCached ? 4 * kSmallTile : kSmallTile;
  int64_t side = 512;
  while (side * side * plan.unit > most) side /= 2;
  const int64_t tall = (most / side - buffer_pitch(0)) / plan.unit / 16 * 16;
  const int64_t down = divide_up(plan.along.extent, tall);
  const int64_t over = divide_up(plan.across.extent, side);
  const Axis tiles{down * over, {}};
  const int64_t tile_bytes = buffer_pitch(std::min(tall, plan.along.extent) * plan.unit) *
                             std::min(side, plan.across.extent);
  const auto copy_range = [&](int64_t begin, int64_t end) {
    alignas(kCacheLine) std::array<std::byte, kSmallTile> small;
    struct alignas(kCacheLine) Large : std::array<std::byte, 4 * kSmallTile> {};
    const auto large = tile_bytes > kSmallTile ? std::make_unique_for_overwrite<Large>() : nullptr;
    std::byte* const buffer = large ? large->data() : small.data();
    int64_t next = begin;
    plan.rest.each_run(tiles, begin, end, [&](Offsets at, int64_t count) {
      for (; count > 0; --count, ++next) {
        const int64_t row = next % tiles.extent / over * tall;
        const int64_t column = next % over * side;
        copy_tile(plan, plan.to + at[0] + row * plan.unit + column * plan.across.step[0],
                  plan.from + at[1] + row * plan.along.step[1] + column * plan.unit,
                  std::min(tall, plan.along.extent - row),
                  std::min(side, plan.across.extent - column), buffer);
      }
    });
  };
  call.parallel_for(plan.rest.positions() * tiles.extent, grain_for(tile_bytes), copy_range);
}

// Calls move(to, from, count) for every run along the plan, on all threads.
template <class Move>
void each_run(Call call, const CopyPlan& plan, const Move& move) {
  call.parallel_for(plan.rest.positions() * plan.along.extent,
                    grain_for(plan.unit * plan.across.extent), [&](int64_t begin, int64_t end) {
                      plan.rest.each_run(plan.along, begin, end, [&](Offsets at, int64_t count) {
                        move(plan.to + at[0], plan.from + at[1], count);
                      });
                    });
}

}  // namespace

void copy_cpu(Call call, View to, View from) {
  using Kind = CopyPlan::Kind;
  if (to.size() == 0) return;
  CopyPlan plan(to, from);
  const Shuffle shuffle = plan.kind == Kind::kPattern ? make_shuffle(plan) : Shuffle();
  if (plan.kind == Kind::kGather && plan.rest.rank > 0 && plan.along.extent < 8) {
    plan.across = std::exchange(plan.along, plan.rest.take(0));
  }
  if (plan.kind == Kind::kTiles) {
    copy_tiles(call, plan);
    return;
  }
  each_run(call, plan, [&](std::byte* target, const std::byte* source, int64_t count) {
    if (plan.kind == Kind::kRuns) {
      std::memcpy(target, source, count);
    } else if (plan.kind == Kind::kSplit) {
      split_planes(plan, target, source, count);
    } else if (plan.kind == Kind::kMerge) {
      merge_planes(plan, target, source, count);
    } else if (shuffle.groups > 0) {
      copy_pattern(plan, shuffle, target, source, count);
    } else {
      gather_groups(plan, target, source, count);
    }
  });
}

}  // namespace od
