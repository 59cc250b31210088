#include <algorithm>

#include "image/sobel/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/sobel/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace od::image::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// `zeros` is a row of zeros, for the zero border.
using Row = void (*)(const Images& x, const Images& y, int64_t image, int64_t line, Border border,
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

// Squares stay in 16 bits, since a part of 255 or more saturates the result anyway. Even and odd
// lanes then go through float apart, which needs no shuffle.
template <class D, class V>
HWY_INLINE void store_magnitude(D d, V dx, V dy, uint8_t* to) {
  const hn::RebindToUnsigned<D> words;
  const hn::Repartition<int32_t, D> pairs;
  const hn::Repartition<float, D> floats;
  const auto square = [&](V part) HWY_ATTR {
    const V limited = hn::Min(hn::Abs(part), hn::Set(d, int16_t{255}));
    return hn::BitCast(words, hn::Mul(limited, limited));
  };
  const auto sum = hn::BitCast(hn::RebindToUnsigned<decltype(pairs)>(),
                               hn::SaturatedAdd(square(dx), square(dy)));
  // Adding 2^23 leaves the rounded root in the low bits.
  const auto root = [&](auto whole) HWY_ATTR {
    const auto exact = hn::Sqrt(hn::ConvertTo(floats, hn::BitCast(pairs, whole)));
    return hn::BitCast(pairs, hn::Add(exact, hn::Set(floats, 0x1p23F)));
  };
  const auto evens = root(hn::ShiftRight<16>(hn::ShiftLeft<16>(sum)));
  const auto odds = root(hn::ShiftRight<16>(sum));
  const auto both = hn::Or(hn::And(evens, hn::Set(pairs, 0xFFFF)), hn::ShiftLeft<16>(odds));
  const hn::Rebind<uint8_t, D> bytes;
  hn::StoreU(hn::DemoteTo(bytes, hn::BitCast(d, both)), bytes, to);
}

// The elements that have both neighbours in their row. False if they do not fill a vector.
template <class T, Gradient kGradient>
HWY_INLINE bool sobel_inside(const T* above, const T* level, const T* below,
                             SobelResult<T, kGradient>* to, int64_t elements, int64_t channels) {
  const hn::ScalableTag<std::conditional_t<std::is_same_v<T, float>, float, int16_t>> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const int64_t last = elements - channels - lanes;
  if (last < channels) return false;
  for (int64_t next = channels; next < last + lanes; next += lanes) {
    const int64_t at = std::min(next, last);  // the last vector overlaps the one before
    const auto difference = [&](const T* row) HWY_ATTR {
      return hn::Sub(load_wide(d, row + at + channels), load_wide(d, row + at - channels));
    };
    const auto smooth = [&](const T* row) HWY_ATTR {
      const auto middle = load_wide(d, row + at);
      return hn::Add(hn::Add(load_wide(d, row + at - channels), load_wide(d, row + at + channels)),
                     hn::Add(middle, middle));
    };
    const auto middle = difference(level);
    const auto dx = hn::Add(hn::Add(difference(above), difference(below)), hn::Add(middle, middle));
    const auto dy = hn::Sub(smooth(below), smooth(above));
    if constexpr (kGradient == Gradient::kMagnitude) {
      store_magnitude(d, dx, dy, to + at);
    } else {
      hn::StoreU(kGradient == Gradient::kDx ? dx : dy, d, to + at);
    }
  }
  return true;
}
#endif

template <class T, Gradient kGradient>
void sobel_line(const Images& x, const Images& y, int64_t image, int64_t line, Border border,
                [[maybe_unused]] const void* zeros) {
  auto* to = y.row<SobelResult<T, kGradient>>(image, line);
  const int64_t elements = x.row_elements();
  int64_t inside = 0;
#if HWY_TARGET != HWY_SCALAR
  const auto row = [&](int64_t at) {
    const T* found = row_or_border<T>(x, image, at, border);
    return found != nullptr ? found : static_cast<const T*>(zeros);
  };
  if (sobel_inside<T, kGradient>(row(line - 1), row(line), row(line + 1), to, elements,
                                 x.channels)) {
    inside = elements - 2 * x.channels;
  }
#endif
  for (int64_t edge = 0; edge < elements - inside; ++edge) {
    const int64_t at = edge < x.channels ? edge : edge + inside;
    to[at] = sobel_at<T, kGradient>(x, image, line, at, border);
  }
}

Row find_row(View x, Gradient gradient) {
  Row row = nullptr;
  with_sobel_types(x, gradient, [&]<class T, class Constant>(T, Constant) {
    row = sobel_line<T, Constant::value>;
  });
  return row;
}

}  // namespace od::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace od::image {

HWY_EXPORT(find_row);

void sobel_cpu(Call call, Input x, Output y, Gradient gradient, Border border) {
  if (x.size() == 0) return;
  const auto row = HWY_DYNAMIC_DISPATCH(find_row)(x, gradient);
  const Images from(x);
  const Images to(y);
  const int64_t row_bytes = from.row_elements() * x.item_size();
  std::byte* zeros = border == Border::kZero ? call.scratch<std::byte>(row_bytes) : nullptr;
  if (zeros != nullptr) std::fill_n(zeros, row_bytes, std::byte{0});
  each_row(call, from, 3 * row_bytes,
           [&](int64_t image, int64_t line) { row(from, to, image, line, border, zeros); });
}

}  // namespace od::image
#endif
