#include "image/normalize/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/normalize/cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace od::image::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kMostLanes = 8;
using Floats = hn::CappedTag<float, kMostLanes>;
using Vector = hn::Vec<Floats>;

// Pixels that go through the stack at a time, on their way to a narrower type.
constexpr int64_t kPiece = 512;

template <class T, class V>
HWY_INLINE Vector scale(V elements, Vector factor, Vector mean, Vector deviation) {
  if constexpr (std::is_same_v<T, float>) {
    return hn::Div(hn::Sub(hn::Mul(elements, factor), mean), deviation);
  } else {
    const auto words = hn::PromoteTo(hn::Rebind<int32_t, Floats>(), elements);
    return scale<float>(hn::ConvertTo(Floats(), words), factor, mean, deviation);
  }
}

// Both return the pixels that they did, which fill whole vectors. `plane` counts floats.
template <class T, int kChannels>
HWY_INLINE int64_t scale_to_planes(const Scaling& scaling, float* HWY_RESTRICT to, int64_t plane,
                                   const T* from, int64_t pixels) {
  const Floats d;
  const hn::Rebind<T, Floats> source;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  int64_t at = 0;
  for (; at + lanes <= pixels; at += lanes) {
    auto a = hn::Zero(source);
    auto b = a;
    auto c = a;
    auto e = a;
    if constexpr (kChannels == 2) hn::LoadInterleaved2(source, from + 2 * at, a, b);
    if constexpr (kChannels == 3) hn::LoadInterleaved3(source, from + 3 * at, a, b, c);
    if constexpr (kChannels == 4) hn::LoadInterleaved4(source, from + 4 * at, a, b, c, e);
    const auto store = [&](int channel, auto elements) HWY_ATTR {
      if (channel >= kChannels) return;
      hn::StoreU(scale<T>(elements, hn::Set(d, scaling.scale), hn::Set(d, scaling.mean[channel]),
                          hn::Set(d, scaling.deviation[channel])),
                 d, to + channel * plane + at);
    };
    store(0, a);
    store(1, b);
    store(2, c);
    store(3, e);
  }
  return at;
}

// The channels come round again after one vector for each.
template <class T, int kChannels>
HWY_INLINE int64_t scale_in_order(const Scaling& scaling, float* HWY_RESTRICT to, const T* from,
                                  int64_t pixels) {
  const Floats d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  std::array<float, kChannels * kMostLanes> means;
  std::array<float, kChannels * kMostLanes> deviations;
  for (size_t at = 0; at < means.size(); ++at) {
    means[at] = scaling.mean[at % kChannels];
    deviations[at] = scaling.deviation[at % kChannels];
  }
  int64_t at = 0;
  for (; at + lanes <= pixels; at += lanes) {
    for (int64_t k = 0; k < kChannels * lanes; k += lanes) {
      const auto elements = hn::LoadU(hn::Rebind<T, Floats>(), from + kChannels * at + k);
      hn::StoreU(scale<T>(elements, hn::Set(d, scaling.scale), hn::LoadU(d, &means[k]),
                          hn::LoadU(d, &deviations[k])),
                 d, to + kChannels * at + k);
    }
  }
  return at;
}

template <class T, int kChannels>
void scale_run(const Scaling& scaling, float* to, int64_t plane, const T* from, int64_t pixels) {
  const bool splits = scaling.is_planar && kChannels > 1;
  int64_t at = splits ? scale_to_planes<T, kChannels>(scaling, to, plane, from, pixels)
                      : scale_in_order<T, kChannels>(scaling, to, from, pixels);
  for (; at < pixels; ++at) {
    for (int channel = 0; channel < kChannels; ++channel) {
      const int64_t element = at * kChannels + channel;
      to[splits ? channel * plane + at : element] = scaling(from[element], channel);
    }
  }
}

template <class Half>
void narrow_run(std::byte* bytes, const float* from, int64_t count) {
  auto* const to = reinterpret_cast<Half*>(bytes);
  int64_t at = 0;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  // Elsewhere Highway may truncate.
  if constexpr (std::is_same_v<Half, Float16>) {
    const hn::Rebind<hwy::float16_t, Floats> halves;
    for (; at + kMostLanes <= count; at += kMostLanes) {
      hn::StoreU(hn::DemoteTo(halves, hn::LoadU(Floats(), from + at)), halves,
                 reinterpret_cast<hwy::float16_t*>(to + at));
    }
  }
#endif
  for (; at < count; ++at) to[at] = narrow<Half>(from[at]);
}

template <class T, int kChannels>
void normalize_run(const Scaling& scaling, std::byte* to, int64_t channel_step,
                   const std::byte* bytes, int64_t pixels) {
  const auto* const from = reinterpret_cast<const T*>(bytes);
  if (scaling.type == Real::kFloat32) {
    const int64_t plane = channel_step / int64_t{sizeof(float)};
    scale_run<T, kChannels>(scaling, reinterpret_cast<float*>(to), plane, from, pixels);
    return;
  }
  const auto narrow = scaling.type == Real::kFloat16 ? narrow_run<Float16> : narrow_run<BFloat16>;
  alignas(64) std::array<float, kChannels * kPiece> floats;
  for (int64_t at = 0; at < pixels; at += kPiece) {
    const int64_t count = std::min(kPiece, pixels - at);
    scale_run<T, kChannels>(scaling, floats.data(), kPiece, from + at * kChannels, count);
    if (scaling.is_planar) {
      for (int channel = 0; channel < kChannels; ++channel) {
        narrow(to + channel * channel_step + 2 * at, &floats[channel * kPiece], count);
      }
    } else {
      narrow(to + 2 * at * kChannels, floats.data(), count * kChannels);
    }
  }
}

NormalizeRun find_run(int64_t item, int64_t channels) {
  NormalizeRun run = nullptr;
  with_constant<1, 2, 3, 4>(channels, [&]<class Constant>(Constant) {
    run =
        item == 1 ? normalize_run<uint8_t, Constant::value> : normalize_run<float, Constant::value>;
  });
  return run;
}

}  // namespace od::image::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace od::image {

HWY_EXPORT(find_run);

NormalizeRun find_normalize_run(int64_t item, int64_t channels) {
  return HWY_DYNAMIC_DISPATCH(find_run)(item, channels);
}

void normalize_cpu(Call call, Input x, Output y, State<Scaling> scaling) {
  const Target target(y, scaling->is_planar);
  const NormalizeRun run = find_normalize_run(x.item_size(), target.channels);
  each_run(call, Images(x), x.item_size(), target,
           [&](std::byte* to, const std::byte* from, int64_t pixels) {
             run(*scaling, to, target.channel_step, from, pixels);
           });
}

}  // namespace od::image
#endif
