#include "common/copy/transpose.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "opdock/kit/shared.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/copy/transpose.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace od::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#define OD_HAS_SQUARES                                                            \
  (HWY_TARGET != HWY_SCALAR && !HWY_HAVE_SCALABLE && HWY_TARGET != HWY_SVE_256 && \
   HWY_TARGET != HWY_SVE2_128)

#if OD_HAS_SQUARES
// Moves four units from every kFrom bytes to every kTo.
template <int kFrom, int kTo, class V>
HWY_INLINE V respace(V units) {
  alignas(16) static constexpr auto kTable = [] {
    std::array<uint8_t, 16> table{};
    for (int at = 0; at < 4 * kTo; ++at) table[at] = at / kTo * kFrom + at % kTo;
    return table;
  }();
  const hn::DFromV<V> d;
  const hn::Repartition<uint8_t, decltype(d)> bytes;
  return hn::BitCast(d, hn::TableLookupBytes(units, hn::Load(bytes, kTable.data())));
}

// Interleaving the first half of the rows with the second, log2(n) times, transposes a square of
// 16 bytes a side. A vector of twice that does two squares, one below the other. Units of three
// bytes are widened to four meanwhile.
template <int kUnit, class D>
HWY_INLINE void transpose_squares(D d, std::byte* to, int64_t to_pitch, const std::byte* from,
                                  int64_t from_pitch) {
  using T = hn::TFromD<D>;
  constexpr int kSide = 16 / sizeof(T);
  const auto load_row = [&](int64_t row) HWY_ATTR {
    const hn::FixedTag<T, kSide> square;
    const auto units = hn::LoadU(square, reinterpret_cast<const T*>(from + row * from_pitch));
    if constexpr (kUnit == 3) return respace<3, 4>(units);
    return units;
  };
  hn::Vec<D> now[kSide];
  hn::Vec<D> next[kSide];
  for (int k = 0; k < kSide; ++k) {
    if constexpr (hn::MaxLanes(D()) == kSide) {
      now[k] = load_row(k);
    } else {
      now[k] = hn::Combine(d, load_row(k + kSide), load_row(k));
    }
  }
#pragma GCC unroll 4
  for (int width = 1; width < kSide; width *= 2) {
    for (int k = 0; k < kSide / 2; ++k) {
      next[2 * k] = hn::InterleaveLower(d, now[k], now[k + kSide / 2]);
      next[2 * k + 1] = hn::InterleaveUpper(d, now[k], now[k + kSide / 2]);
    }
    for (int k = 0; k < kSide; ++k) now[k] = next[k];
  }
  for (int k = 0; k < kSide; ++k) {
    if constexpr (kUnit == 3) now[k] = respace<4, 3>(now[k]);
    hn::StoreU(now[k], d, reinterpret_cast<T*>(to + k * to_pitch));
  }
}
#endif

// The processor does not fetch ahead by itself: a tile's rows are too short, and a block's are read
// too many at a time.
enum class Ahead : uint8_t { kNextRows, kAlongRows };

template <int kUnit, Ahead kFetches>
void transpose(std::byte* to, int64_t to_pitch, const std::byte* from, int64_t from_pitch,
               int64_t rows, int64_t columns) {
  int64_t row = 0;
#if OD_HAS_SQUARES
  using T = hwy::UnsignedFromSize<std::bit_ceil(size_t{kUnit})>;
  constexpr int64_t kSide = 16 / sizeof(T);
  const auto sweep = [&](auto d) HWY_ATTR {
    constexpr auto kRows = static_cast<int64_t>(hn::MaxLanes(decltype(d)()));
    constexpr int64_t kAhead = std::max<int64_t>(kRows, 8), kAlong = 3 * kCacheLine;
    for (; row + kRows <= rows; row += kRows) {
      const int64_t ahead = kFetches == Ahead::kNextRows ? std::min(kRows, rows - row - kAhead) : 0;
      for (int64_t column = 0; column < columns; column += kSide) {
        const std::byte* source = from + row * from_pitch + column * kUnit;
        for (int64_t k = 0; k < ahead && column * kUnit % kCacheLine < kSide * kUnit; ++k) {
          __builtin_prefetch(source + (kAhead + k) * from_pitch);
        }
        if (kFetches == Ahead::kAlongRows && (columns - column) * kUnit > kAlong) {
          // Four squares pass through a line of the cache, so each fetches for a quarter of the
          // rows.
          const std::byte* const quarter = source + column / kSide % 4 * (kRows / 4) * from_pitch;
          for (int64_t k = 0; k < kRows / 4; ++k)
            __builtin_prefetch(quarter + k * from_pitch + kAlong);
        }
        transpose_squares<kUnit>(d, to + column * to_pitch + row * kUnit, to_pitch, source,
                                 from_pitch);
      }
    }
  };
  if constexpr (kUnit != 3) sweep(hn::CappedTag<T, 2 * kSide>());
  sweep(hn::FixedTag<T, kSide>());
#else
  for (; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      std::memcpy(to + column * to_pitch + row * kUnit, from + row * from_pitch + column * kUnit,
                  kUnit);
    }
  }
#endif
}
#undef OD_HAS_SQUARES

void transpose_block(int64_t unit, std::byte* to, int64_t to_pitch, const std::byte* from,
                     int64_t from_pitch, int64_t rows, int64_t columns) {
  with_constant<1, 2, 4, 8>(unit, [&](auto size) {
    transpose<decltype(size)::value, Ahead::kAlongRows>(to, to_pitch, from, from_pitch, rows,
                                                        columns);
  });
}

Corner transpose_corner(int64_t unit, std::byte* to, int64_t to_pitch, const std::byte* from,
                        int64_t from_pitch, int64_t rows, int64_t columns) {
  Corner done;
  with_constant<1, 2, 3, 4, 8>(unit, [&](auto size) {
    constexpr int kUnit = decltype(size)::value;
    constexpr int64_t kSide = 16 / std::bit_ceil(size_t{kUnit});
    // A load of four units of three bytes reaches into two more.
    const int64_t loadable = kUnit == 3 ? std::max<int64_t>(columns - 2, 0) : columns;
    done = {rows / kSide * kSide, loadable / kSide * kSide};
    transpose<kUnit, Ahead::kNextRows>(to, to_pitch, from, from_pitch, done.rows, done.columns);
  });
  return done;
}

}  // namespace od::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace od {

HWY_EXPORT(transpose_block);
HWY_EXPORT(transpose_corner);

void transpose_block(int64_t unit, std::byte* to, int64_t to_pitch, const std::byte* from,
                     int64_t from_pitch, int64_t rows, int64_t columns) {
  HWY_DYNAMIC_DISPATCH(transpose_block)(unit, to, to_pitch, from, from_pitch, rows, columns);
}

Corner transpose_corner(int64_t unit, std::byte* to, int64_t to_pitch, const std::byte* from,
                        int64_t from_pitch, int64_t rows, int64_t columns) {
  return HWY_DYNAMIC_DISPATCH(transpose_corner)(unit, to, to_pitch, from, from_pitch, rows,
                                                columns);
}

}  // namespace od
#endif
