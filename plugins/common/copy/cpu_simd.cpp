#include "common/copy/cpu_simd.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/copy/cpu_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace od::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Wider vectors would not fit the shortest runs, and memory is the limit anyway.
template <class T>
using Tag = hn::CappedTag<T, 32 / sizeof(T)>;

template <class T>
T* as(std::byte* bytes) {
  return reinterpret_cast<T*>(bytes);
}
template <class T>
const T* as(const std::byte* bytes) {
  return reinterpret_cast<const T*>(bytes);
}

// Highway's unaligned loads and stores ask no alignment of T either.
template <class D>
HWY_INLINE hn::Vec<D> load(D d, const std::byte* from) {
  return hn::LoadU(d, as<hn::TFromD<D>>(from));
}
template <class D>
HWY_INLINE void store(D d, hn::Vec<D> vector, std::byte* to) {
  hn::StoreU(vector, d, as<hn::TFromD<D>>(to));
}

template <class D, class V>
HWY_INLINE void load_three(D d, const hn::TFromD<D>* from, V& a, V& b, V& c) {
  hn::LoadInterleaved3(d, from, a, b, c);
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
// For bytes this takes 12 instructions, where Highway's takes 18. In three blocks of 16 bytes, a
// plane has each position exactly once: so two blends gather it, and one shuffle sorts it.
template <class V>
HWY_INLINE void load_three(Tag<uint8_t> d, const uint8_t* from, V& a, V& b, V& c) {
  const auto table = [&](auto entry) HWY_ATTR {
    alignas(16) std::array<uint8_t, 16> bytes{};
    for (int at = 0; at < 16; ++at) bytes[at] = static_cast<uint8_t>(entry(at));
    return hn::LoadDup128(d, bytes.data());
  };
  const auto block = [&](int64_t index) HWY_ATTR {
    const hn::Half<Tag<uint8_t>> half;
    return hn::Combine(d, hn::LoadU(half, from + 16 * index + 48),
                       hn::LoadU(half, from + 16 * index));
  };
  const auto plane = [&](int k) HWY_ATTR {
    const auto in_block = [&](int index) HWY_ATTR {
      return hn::MaskFromVec(table([=](int at) { return (at + index) % 3 == k ? 0xFF : 0; }));
    };
    const V mixed =
        hn::IfThenElse(in_block(0), block(0), hn::IfThenElse(in_block(1), block(1), block(2)));
    return hn::TableLookupBytes(mixed, table([=](int at) { return (3 * at + k) % 16; }));
  };
  a = plane(0);
  b = plane(1);
  c = plane(2);
}
#endif

template <class T, int kPlanes>
HWY_FLATTEN void split(std::byte* to, int64_t plane, const std::byte* from, int64_t count) {
  const Tag<T> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  constexpr int64_t kUnit = sizeof(T);
  // The second vector overlaps the first, so that the rest are stored aligned; the last overlaps
  // too.
  int64_t step = lanes - static_cast<int64_t>(reinterpret_cast<uintptr_t>(to) / kUnit % lanes);
  for (int64_t next = 0; count >= lanes && next < count; next += std::exchange(step, lanes)) {
    const int64_t at = std::min(next, count - lanes);
    const T* source = as<T>(from + at * kPlanes * kUnit);
    auto a = hn::Zero(d);
    auto b = a;
    auto c = a;
    auto e = a;
    if constexpr (kPlanes == 2) hn::LoadInterleaved2(d, source, a, b);
    if constexpr (kPlanes == 3) load_three(d, source, a, b, c);
    if constexpr (kPlanes == 4) hn::LoadInterleaved4(d, source, a, b, c, e);
    store(d, a, to + at * kUnit);
    store(d, b, to + at * kUnit + plane);
    if constexpr (kPlanes > 2) store(d, c, to + at * kUnit + 2 * plane);
    if constexpr (kPlanes > 3) store(d, e, to + at * kUnit + 3 * plane);
  }
  for (int64_t at = 0; count < lanes && at < count; ++at) {
    for (int k = 0; k < kPlanes; ++k) {
      std::memcpy(to + at * kUnit + k * plane, from + (at * kPlanes + k) * kUnit, kUnit);
    }
  }
}

template <class T, int kPlanes>
void merge(std::byte* to, int64_t plane, const std::byte* from, int64_t count) {
  const Tag<T> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  constexpr int64_t kUnit = sizeof(T);
  int64_t at = 0;
  for (; at + lanes <= count; at += lanes) {
    const std::byte* source = from + at * kUnit;
    T* target = as<T>(to + at * kPlanes * kUnit);
    const auto a = load(d, source);
    const auto b = load(d, source + plane);
    if constexpr (kPlanes == 2) {
      hn::StoreInterleaved2(a, b, d, target);
    } else if constexpr (kPlanes == 3) {
      hn::StoreInterleaved3(a, b, load(d, source + 2 * plane), d, target);
    } else {
      hn::StoreInterleaved4(a, b, load(d, source + 2 * plane), load(d, source + 3 * plane), d,
                            target);
    }
  }
  for (; at < count; ++at) {
    for (int k = 0; k < kPlanes; ++k) {
      std::memcpy(to + (at * kPlanes + k) * kUnit, from + at * kUnit + k * plane, kUnit);
    }
  }
}

template <bool kSplits>
void move_planes(const CopyPlan& plan, std::byte* to, const std::byte* from, int64_t count) {
  with_constant<1, 2, 4, 8>(plan.unit, [&](auto unit) {
    with_constant<2, 3, 4>(plan.across.extent, [&](auto planes) {
      using T = hwy::UnsignedFromSize<decltype(unit)::value>;
      constexpr int kPlanes = decltype(planes)::value;
      (kSplits ? split<T, kPlanes> : merge<T, kPlanes>)(to, plan.across.step[kSplits ? 0 : 1], from,
                                                        count);
    });
  });
}

void split_planes(const CopyPlan& plan, std::byte* to, const std::byte* from, int64_t count) {
  move_planes<true>(plan, to, from, count);
}
void merge_planes(const CopyPlan& plan, std::byte* to, const std::byte* from, int64_t count) {
  move_planes<false>(plan, to, from, count);
}

void shuffle_groups(const CopyPlan& plan, const Shuffle& shuffle, std::byte* to,
                    const std::byte* from, int64_t steps) {
  const int64_t to_step = shuffle.groups * plan.along.step[0];
  const int64_t from_step = shuffle.groups * plan.along.step[1];
  from += shuffle.lowest;
#if HWY_TARGET == HWY_SCALAR
  for (int64_t step = 0; step < steps; ++step) {
    for (int k = 0; k < to_step; ++k)
      to[step * to_step + k] = from[step * from_step + shuffle.table[k]];
  }
#else
  const hn::FixedTag<uint8_t, Shuffle::kBytes> d;
  const auto table = hn::LoadU(d, shuffle.table.data());
  for (int64_t step = 0; step < steps; ++step) {
    store(d, hn::TableLookupBytes(load(d, from + step * from_step), table), to + step * to_step);
  }
#endif
}

}  // namespace od::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace od {

HWY_EXPORT(split_planes);
HWY_EXPORT(merge_planes);
HWY_EXPORT(shuffle_groups);

void split_planes(const CopyPlan& plan, std::byte* to, const std::byte* from, int64_t count) {
  HWY_DYNAMIC_DISPATCH(split_planes)(plan, to, from, count);
}

void merge_planes(const CopyPlan& plan, std::byte* to, const std::byte* from, int64_t count) {
  HWY_DYNAMIC_DISPATCH(merge_planes)(plan, to, from, count);
}

void shuffle_groups(const CopyPlan& plan, const Shuffle& shuffle, std::byte* to,
                    const std::byte* from, int64_t steps) {
  HWY_DYNAMIC_DISPATCH(shuffle_groups)(plan, shuffle, to, from, steps);
}

}  // namespace od
#endif
