#include "codec/decode/cpu/colour.hpp"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/decode/cpu/colour.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace od::codec::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Shorts = hn::CappedTag<int16_t, Plane::kSlack>;
using AsBytes = hn::Rebind<uint8_t, Shorts>;

// Returns a sample of chroma for each pixel: three parts of the nearest and one of the next, along
// each axis. libjpeg rounds up and down by turns.
HWY_INLINE const uint8_t* upsampled(RowMaker& maker, int component, int64_t y) {
  const Plane& plane = maker.planes[component];
  const auto& [across, down] = plane.sampling;
  if (across.shift == 0 && down.shift == 0) return plane.at(maker.left, y);
  const int64_t first = maker.left >> across.shift;
  const int64_t count = ((maker.left + maker.width - 1) >> across.shift) + 1 - first;
  const int64_t near_y = y >> down.shift, odd_y = y & down.reach;
  const uint8_t* HWY_RESTRICT near = plane.at(first, near_y);
  const uint8_t* HWY_RESTRICT far =
      plane.at(first, std::clamp<int64_t>(near_y + 2 * odd_y - down.reach, 0, down.last));
  uint8_t* HWY_RESTRICT to = maker.chroma[component - 1].data();
  if (across.shift == 0) {
    const auto rounding = static_cast<uint16_t>(1 + odd_y);
    for (int64_t x = 0; x < count; ++x)
      to[x] = static_cast<uint16_t>(3 * near[x] + far[x] + rounding) >> 2;
    return to;
  }
  if (across.reach == 0) {
    for (int64_t x = 0; x < 2 * count; ++x) to[x] = near[x / 2];
    return to + maker.left % 2;
  }
  uint16_t* HWY_RESTRICT sums = &maker.sums[1];
  for (int64_t x = 0; x < count; ++x) sums[x] = 3 * near[x] + far[x];
  const int64_t before = first > 0 ? -1 : 0,
                after = first + count <= across.last ? count : count - 1;
  sums[-1] = 3 * near[before] + far[before];
  sums[count] = 3 * near[after] + far[after];
  const uint16_t even = down.reach != 0 ? 8 : 4, odd = down.reach != 0 ? 7 : 8;
  for (int64_t x = 0; x < count; ++x) {
    to[2 * x] = static_cast<uint16_t>(3 * sums[x] + sums[x - 1] + even) >> 4;
    to[2 * x + 1] = static_cast<uint16_t>(3 * sums[x] + sums[x + 1] + odd) >> 4;
  }
  return to + maker.left % 2;
}

// Rounds (kOfBlue * blue + kOfRed * red) / 65536. The weights go by their bytes, to stay in 16
// bits.
template <int kOfBlue, int kOfRed, class Vector>
HWY_INLINE Vector weighed(Vector blue, Vector red) {
  const Shorts d;
  const auto sum = [&](int of_blue, int of_red) HWY_ATTR {
    return hn::Add(hn::Mul(blue, hn::Set(d, static_cast<int16_t>(of_blue))),
                   hn::Mul(red, hn::Set(d, static_cast<int16_t>(of_red))));
  };
  const auto low = sum(static_cast<int8_t>(kOfBlue), static_cast<int8_t>(kOfRed));
  const auto high = sum((kOfBlue + 128) >> 8, (kOfRed + 128) >> 8);
  return hn::ShiftRight<8>(hn::Add(hn::Add(high, hn::Set(d, 128)), hn::ShiftRight<8>(low)));
}

// Calls store(x, to) for each vector of pixels. The last goes through a buffer.
template <class Store>
HWY_INLINE void each_vector(int64_t width, uint8_t* to, const Store& store) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(Shorts()));
  std::array<uint8_t, 3 * Plane::kSlack> last;
  for (int64_t x = 0; x < width; x += lanes)
    store(x, x + lanes <= width ? to + 3 * x : last.data());
  std::memcpy(to + 3 * (width - width % lanes), last.data(), 3 * (width % lanes));
}

void make_row(RowMaker& maker, int64_t y, uint8_t* to) {
  const Shorts d;
  const AsBytes bytes;
  const uint8_t* lumas = maker.planes[0].at(maker.left, y);
  if (maker.channels == 1) {
    std::memcpy(to, lumas, maker.width);
    return;
  }
  if (maker.planes.size() == 1) {
    each_vector(maker.width, to, [&](int64_t x, uint8_t* target) HWY_ATTR {
      const auto gray = hn::LoadU(bytes, lumas + x);
      hn::StoreInterleaved3(gray, gray, gray, bytes, target);
    });
    return;
  }
  const uint8_t* blues = upsampled(maker, 1, y);
  const uint8_t* reds = upsampled(maker, 2, y);
  each_vector(maker.width, to, [&](int64_t x, uint8_t* target) HWY_ATTR {
    const auto luma = hn::PromoteTo(d, hn::LoadU(bytes, lumas + x));
    const auto blue = hn::Sub(hn::PromoteTo(d, hn::LoadU(bytes, blues + x)), hn::Set(d, 128));
    const auto red = hn::Sub(hn::PromoteTo(d, hn::LoadU(bytes, reds + x)), hn::Set(d, 128));
    // libjpeg's weights, less their nearest whole numbers.
    const auto r = hn::Add(red, weighed<0, 91881 - 65536>(blue, red));
    const auto g = hn::Sub(weighed<-22554, 65536 - 46802>(blue, red), red);
    const auto b = hn::Add(hn::Add(blue, blue), weighed<116130 - 2 * 65536, 0>(blue, red));
    hn::StoreInterleaved3(hn::DemoteTo(bytes, hn::Add(luma, r)),
                          hn::DemoteTo(bytes, hn::Add(luma, g)),
                          hn::DemoteTo(bytes, hn::Add(luma, b)), bytes, target);
  });
}

}  // namespace od::codec::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace od::codec::cpu {

HWY_EXPORT(make_row);

RowMaker::RowMaker(std::span<const Plane> from, const Box& part, int of_channels)
    : planes(from), left(part.left), width(part.width), channels(of_channels), sums(width / 2 + 4) {
  for (std::vector<uint8_t>& row : chroma) row.resize(width + 2 + Plane::kSlack);
}

void RowMaker::make(int64_t y, uint8_t* to) { HWY_DYNAMIC_DISPATCH(make_row)(*this, y, to); }

}  // namespace od::codec::cpu
#endif
