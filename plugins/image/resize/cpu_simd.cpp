#include "image/resize/cpu_simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/resize/cpu_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace od::image::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Calls step(to, from, taps) for each `span` elements of each output line. The last two may
// overlap.
template <class To, class From, class Weight, class Step>
HWY_INLINE void each_span(Lines<To> to, const From* from, int64_t length, int64_t span,
                          const Recipe<Weight>& recipe, const Step& step) {
  for (size_t line = 0; line < recipe.ends.size(); ++line) {
    const auto taps = recipe.taps_of(line);
    for (int64_t next = 0; next < length; next += span) {
      const int64_t at = std::min(next, length - span);
      step(to.data + at, from + at, taps);
    }
    to.data += to.pitch;
  }
}

// Bytes are never unpacked. Each word is weighed whole, and shifted down by one, two and three
// bytes: the sum of one byte is then that of its word, less 256 times that of the next.
void mix_bytes(Lines<uint8_t> to, Lines<const uint8_t> from, int64_t length,
               const Recipe<int32_t>& recipe) {
  const hn::CappedTag<uint32_t, kLineStep / 4> d;
  const hn::RebindToSigned<decltype(d)> sums;
  const auto span = static_cast<int64_t>(4 * hn::Lanes(d));
  each_span(to, from.data, length, span, recipe,
            [&](uint8_t* target, const uint8_t* source, auto taps) HWY_ATTR {
              auto a = hn::Zero(d);
              auto b = a;
              auto c = a;
              auto e = a;
              for (const auto& tap : taps) {
                const auto words =
                    hn::LoadU(d, reinterpret_cast<const uint32_t*>(source + tap.line * from.pitch));
                const auto weight = hn::Set(d, static_cast<uint32_t>(tap.weight));
                a = hn::Add(a, hn::Mul(words, weight));
                b = hn::Add(b, hn::Mul(hn::ShiftRight<8>(words), weight));
                c = hn::Add(c, hn::Mul(hn::ShiftRight<16>(words), weight));
                e = hn::Add(e, hn::Mul(hn::ShiftRight<24>(words), weight));
              }
              a = hn::Sub(a, hn::ShiftLeft<8>(b));
              b = hn::Sub(b, hn::ShiftLeft<8>(c));
              c = hn::Sub(c, hn::ShiftLeft<8>(e));
#if HWY_TARGET == HWY_SCALAR
              for (const auto sum : {a, b, c, e}) {
                *target++ =
                    FixedPoint::finish(hn::GetLane(hn::BitCast(sums, sum)) + FixedPoint::kStart);
              }
#else
    // The high halves of two sums are finished side by side.
    const hn::Repartition<int16_t, decltype(sums)> halves;
    const auto finish = [&](auto even, auto odd) HWY_ATTR {
      const auto both = hn::OddEven(hn::BitCast(halves, odd), hn::BitCast(halves, hn::ShiftRight<16>(even)));
      const auto whole = hn::ShiftRight<FixedPoint::kBits - 16>(hn::Add(both, hn::Set(halves, FixedPoint::kStart >> 16)));
      return hn::Min(hn::Max(whole, hn::Zero(halves)), hn::Set(halves, 255));
    };
    hn::StoreU(hn::BitCast(d, hn::Or(finish(a, c), hn::ShiftLeft<8>(finish(b, e)))), d,
               reinterpret_cast<uint32_t*>(target));
#endif
            });
}

template <class D, class T>
HWY_INLINE hn::Vec<D> load(D d, const T* from) {
  const auto elements = hn::LoadU(hn::Rebind<T, D>(), from);
  if constexpr (std::is_same_v<T, float>) {
    return elements;
  } else {
    return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<D>(), elements));
  }
}

template <class D, class T>
HWY_INLINE void store(D d, hn::Vec<D> sum, T* to) {
  if constexpr (std::is_same_v<T, float>) {
    hn::StoreU(sum, d, to);
  } else {
    const hn::Rebind<uint8_t, D> bytes;
    hn::StoreU(hn::DemoteTo(bytes, hn::NearestInt(sum)), bytes, to);
  }
}

template <class To, class From>
HWY_INLINE void mix_lines(Lines<To> to, Lines<const From> from, int64_t length,
                          const Recipe<float>& recipe) {
  const hn::CappedTag<float, kLineStep / 4> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  const auto sum = [&](To* target, const From* source, auto taps, auto adds) HWY_ATTR {
    auto a = hn::Set(d, FloatingPoint<>::kStart);
    auto b = a;
    auto c = a;
    auto e = a;
    for (const auto& tap : taps) {
      const From* const line = source + tap.line * from.pitch;
      const auto weight = hn::Set(d, tap.weight);
      a = hn::Add(a, hn::Mul(load(d, line), weight));
      b = hn::Add(b, hn::Mul(load(d, line + lanes), weight));
      c = hn::Add(c, hn::Mul(load(d, line + 2 * lanes), weight));
      e = hn::Add(e, hn::Mul(load(d, line + 3 * lanes), weight));
    }
    const auto put = [&](auto part, To* place)
                         HWY_ATTR { store(d, adds ? hn::Add(load(d, place), part) : part, place); };
    put(a, target);
    put(b, target + lanes);
    put(c, target + 2 * lanes);
    put(e, target + 3 * lanes);
  };
  // One long sum of floats would drift, so runs of taps are summed apart. Bytes have few taps.
  constexpr size_t kRun = 64;
  each_span(to, from.data, length, 4 * lanes, recipe,
            [&](To* target, const From* source, auto taps) HWY_ATTR {
              const auto run = [&](size_t at) {
                return taps.subspan(at, std::min(kRun, taps.size() - at));
              };
              sum(target, source, run(0), std::false_type());
              for (size_t at = kRun; at < taps.size(); at += kRun) {
                sum(target, source, run(at), std::true_type());
              }
            });
}

ByteLoop byte_loop() {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  const bool has_dots = HWY_TARGET <= HWY_AVX3 && __builtin_cpu_supports("avx512vbmi") &&
                        __builtin_cpu_supports("avx512vnni");
  return has_dots ? ByteLoop::kDots : ByteLoop::kPairs;
#else
  return ByteLoop::kPortable;
#endif
}

// Highway dispatches no templates.
void mix_from_bytes(Lines<float> to, Lines<const uint8_t> from, int64_t length,
                    const Recipe<float>& recipe) {
  mix_lines(to, from, length, recipe);
}
void mix_to_bytes(Lines<uint8_t> to, Lines<const float> from, int64_t length,
                  const Recipe<float>& recipe) {
  mix_lines(to, from, length, recipe);
}
void mix_floats(Lines<float> to, Lines<const float> from, int64_t length,
                const Recipe<float>& recipe) {
  mix_lines(to, from, length, recipe);
}

}  // namespace od::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace od::image {

HWY_EXPORT(mix_bytes);
HWY_EXPORT(mix_from_bytes);
HWY_EXPORT(mix_to_bytes);
HWY_EXPORT(mix_floats);
HWY_EXPORT(byte_loop);

ByteLoop best_byte_loop() { return HWY_DYNAMIC_DISPATCH(byte_loop)(); }

void mix(Lines<uint8_t> to, Lines<const uint8_t> from, int64_t length,
         const Recipe<int32_t>& recipe) {
  HWY_DYNAMIC_DISPATCH(mix_bytes)(to, from, length, recipe);
}
void mix(Lines<float> to, Lines<const uint8_t> from, int64_t length, const Recipe<float>& recipe) {
  HWY_DYNAMIC_DISPATCH(mix_from_bytes)(to, from, length, recipe);
}
void mix(Lines<uint8_t> to, Lines<const float> from, int64_t length, const Recipe<float>& recipe) {
  HWY_DYNAMIC_DISPATCH(mix_to_bytes)(to, from, length, recipe);
}
void mix(Lines<float> to, Lines<const float> from, int64_t length, const Recipe<float>& recipe) {
  HWY_DYNAMIC_DISPATCH(mix_floats)(to, from, length, recipe);
}

}  // namespace od::image
#endif
