#include <algorithm>

#include "image/sobel/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/sobel/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace od::image::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Does the band of rows from `top` on. `zeros` is a row of zeros, for the zero border.
using Band = void (*)(const Images& x, const Images& y, int64_t image, int64_t top, Border border,
                      const void* zeros);

#if HWY_TARGET != HWY_SCALAR
template <class D>
HWY_INLINE hn::Vec<D> load_wide(D d, const float* from) {
  return hn::LoadU(d, from);
}
template <class D>
HWY_INLINE hn::Vec<D> load_wide(D d, const uint8_t* from) {
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<uint8_t, D>(), from));
}

template <class D, class V>
HWY_INLINE void store_magnitude(D d, V dx, V dy, float* to) {
  hn::StoreU(hn::Sqrt(hn::Add(hn::Mul(dx, dx), hn::Mul(dy, dy))), d, to);
}

// With dx and dy side by side, one instruction gives the sum of their squares.
template <class D, class V>
HWY_INLINE void store_magnitude(D d, V dx, V dy, uint8_t* to) {
  const hn::Repartition<int32_t, D> pairs;
  const auto root = [&](V both) HWY_ATTR {
    auto rest = hn::Zero(pairs);
    const auto sums = hn::ReorderWidenMulAccumulate(pairs, both, both, hn::Zero(pairs), rest);
    const auto squares = hn::RearrangeToOddPlusEven(sums, rest);
    // Adding 2^23 rounds, without the instructions that NearestInt spends on overflow.
    const hn::Repartition<float, D> floats;
    const auto shift = hn::Set(floats, 0x1p23F);
    const auto shifted = hn::Add(hn::Sqrt(hn::ConvertTo(floats, squares)), shift);
    return hn::Sub(hn::BitCast(pairs, shifted), hn::BitCast(pairs, shift));
  };
#if HWY_ARCH_X86
  // Here packing undoes interleaving, which Highway does not promise everywhere.
  const V roots = hn::ReorderDemote2To(d, root(hn::InterleaveLower(d, dx, dy)),
                                       root(hn::InterleaveUpper(d, dx, dy)));
#else
  const auto up = [&](auto v)
                      HWY_ATTR { return hn::BitCast(d, hn::ShiftLeft<16>(hn::BitCast(pairs, v))); };
  const V down = hn::BitCast(d, hn::ShiftRight<16>(hn::BitCast(pairs, dx)));
  const V roots =
      hn::OddEven(up(root(hn::OddEven(dy, down))), hn::BitCast(d, root(hn::OddEven(up(dy), dx))));
#endif
  const hn::Rebind<uint8_t, D> bytes;
  hn::StoreU(hn::DemoteTo(bytes, roots), bytes, to);
}

// The elements that have both neighbours in their row; false if they do not fill a vector. It walks
// down the band, so that each row's sums are made once for the three rows that need them.
template <class T, Gradient kGradient>
HWY_INLINE bool sobel_inside(const std::array<const T*, kBandRows + 2>& from, std::byte* to,
                             int64_t to_step, int64_t rows, int64_t elements, int64_t channels) {
  const hn::ScalableTag<std::conditional_t<std::is_same_v<T, float>, float, int16_t>> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const int64_t last = elements - channels - lanes;
  if (last < channels) return false;
  for (int64_t next = channels; next < last + lanes; next += lanes) {
    const int64_t at = std::min(next, last);  // the last vector overlaps the one before
    auto difference = hn::Zero(d);
    auto upper_pair = difference;
    auto smooth_above = difference;
    auto smooth_level = difference;
#pragma GCC unroll 16
    for (int64_t line = 0; line < kBandRows + 2; ++line) {
      if (line >= rows + 2) break;
      const auto before = load_wide(d, from[line] + at - channels);
      const auto middle = load_wide(d, from[line] + at);
      const auto after = load_wide(d, from[line] + at + channels);
      const auto smooth = hn::Add(hn::Add(before, after), hn::Add(middle, middle));
      const auto lower_pair = hn::Add(difference, hn::Sub(after, before));
      const auto dx = hn::Add(upper_pair, lower_pair);
      const auto dy = hn::Sub(smooth, smooth_above);
      difference = hn::Sub(after, before);
      upper_pair = lower_pair;
      smooth_above = smooth_level;
      smooth_level = smooth;
      if (line < 2) continue;
      auto* result = reinterpret_cast<SobelResult<T, kGradient>*>(to + (line - 2) * to_step) + at;
      if constexpr (kGradient == Gradient::kMagnitude) {
        store_magnitude(d, dx, dy, result);
      } else {
        hn::StoreU(kGradient == Gradient::kDx ? dx : dy, d, result);
      }
    }
  }
  return true;
}
#endif

template <class T, Gradient kGradient>
void sobel_band(const Images& x, const Images& y, int64_t image, int64_t top, Border border,
                [[maybe_unused]] const void* zeros) {
  const int64_t rows = std::min(kBandRows, x.height - top);
  const int64_t elements = x.row_elements();
  int64_t inside = 0;
#if HWY_TARGET != HWY_SCALAR
  std::array<const T*, kBandRows + 2> from{};
  for (int64_t line = 0; line < rows + 2; ++line) {
    const T* row = row_or_border<T>(x, image, top + line - 1, border);
    from[line] = row != nullptr ? row : static_cast<const T*>(zeros);
  }
  if (sobel_inside<T, kGradient>(from, y.row(image, top), y.row_step, rows, elements, x.channels)) {
    inside = elements - 2 * x.channels;
  }
#endif
  for (int64_t line = top; line < top + rows; ++line) {
    for (int64_t edge = 0; edge < elements - inside; ++edge) {
      const int64_t at = edge < x.channels ? edge : edge + inside;
      y.row<SobelResult<T, kGradient>>(image, line)[at] =
          sobel_at<T, kGradient>(x, image, line, at, border);
    }
  }
}

Band find_band(View x, Gradient gradient) {
  Band band = nullptr;
  with_sobel_types(x, gradient, [&]<class T, class Constant>(T, Constant) {
    band = sobel_band<T, Constant::value>;
  });
  return band;
}

}  // namespace od::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace od::image {

HWY_EXPORT(find_band);

void sobel_cpu(Call call, Input x, Output y, Gradient gradient, Border border) {
  if (x.size() == 0) return;
  const auto band = HWY_DYNAMIC_DISPATCH(find_band)(x, gradient);
  const Images from(x);
  const Images to(y);
  const int64_t row_bytes = from.row_elements() * x.item_size();
  std::byte* zeros = border == Border::kZero ? call.scratch<std::byte>(row_bytes) : nullptr;
  if (zeros != nullptr) std::fill_n(zeros, row_bytes, std::byte{0});
  const int64_t bands = divide_up(from.height, kBandRows);
  call.parallel_for(from.count * bands, grain_for(3 * kBandRows * row_bytes),
                    [&](int64_t begin, int64_t end) {
                      for (; begin < end; ++begin)
                        band(from, to, begin / bands, begin % bands * kBandRows, border, zeros);
                    });
}

}  // namespace od::image
#endif
