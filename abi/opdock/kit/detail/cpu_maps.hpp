// The CPU's engines that map. `Math` has an operator's Params and functions.
#pragma once

#include "opdock/kit/detail/samples.hpp"
#include "opdock/kit/detail/vectors.hpp"

namespace od::kit {

// A run of whole pixels, with its image's Params.
struct Run {
  std::byte* to;
  const std::byte* from;
  int64_t pixels;
  int channels;
  bool is_float;
  const void* params;
};

// Calls `map` on the CPU's threads, for runs that cover a sample or the whole call.
void map_runs(Call call, const Sample& sample, const void* params, void (*map)(const Run&));
void map_on_cpu(Call call, const Recipe& recipe, void (*map)(const Run&));

// For each of kAlphaElements elements from a pixel's start, whether it is alpha.
constexpr int kAlphaElements = 1024;
const uint8_t* alpha_flags(int channels);

// `map` takes an element. With `alpha`, those that are flagged there stay as they are.
template <class T, bool kInWords, class Map>
void map_elements(const Run& run, const uint8_t* alpha, const Map& given) {
  vectorised([&] {
    const Map map = given;
    const uint8_t* const is_alpha = alpha;
    auto* to = reinterpret_cast<T*>(run.to);
    const auto* from = reinterpret_cast<const T*>(run.from);
    const int64_t count = run.pixels * run.channels;
    if (is_alpha == nullptr) {
      const int64_t words = kInWords ? count / 4 : 0;
      if constexpr (kInWords) {
        OD_INDEPENDENT_LOOP
        for (int64_t at = 0; at < words; ++at) {
          uint made = 0;
          OD_UNROLLED(k, 4) made |= uint{map(Byte(channel_of(word_at(from + 4 * at), k)))} << 8 * k;
          set_word(to + 4 * at, made);
        }
      }
      OD_INDEPENDENT_LOOP
      for (int64_t at = 4 * words; at < count; ++at) to[at] = map(from[at]);
      return;
    }
    for (int64_t left = count; left > 0;
         left -= kAlphaElements, to += kAlphaElements, from += kAlphaElements) {
      const int some = static_cast<int>(std::min<int64_t>(left, kAlphaElements));
      OD_INDEPENDENT_LOOP
      for (int at = 0; at < some; ++at) {
        const T own = from[at], made = map(own);
        to[at] = is_alpha[at] != 0 ? own : made;
      }
    }
  });
}

template <class Math>
void map_element_run(const Run& run) {
  const auto map = [params = *static_cast<const Math::Params*>(run.params)](auto x) {
    return Math::apply(x, params);
  };
  const uint8_t* alpha = Math::kLeavesAlpha ? alpha_flags(run.channels) : nullptr;
  run.is_float ? map_elements<float, false>(run, alpha, map)
               : map_elements<Byte, Math::kIsWide>(run, alpha, map);
}

// Four pixels, from as many words as each has channels.
template <int kChannels>
class FourPixels {
 public:
  [[gnu::always_inline]] explicit FourPixels(const Byte* from) {
    OD_UNROLLED(k, kChannels) words_[k] = word_at(from + 4 * k);
  }
  [[gnu::always_inline]] Byte operator()(int pixel, int channel) const {
    const int at = pixel * kChannels + channel;
    return static_cast<Byte>(channel_of(words_[at / 4], at % 4));
  }
  [[gnu::always_inline]] Rgb operator[](int pixel) const {
    return {(*this)(pixel, 0), (*this)(pixel, 1), (*this)(pixel, 2)};
  }

 private:
  std::array<uint, kChannels> words_;
};

template <class Math, int kChannels>
void map_byte_pixels(const Run& run) {
  constexpr int kMade = Math::kMakesGray ? 1 : kChannels;
  const auto map_fours = [&](Byte* given_to, const Byte* given_from, int64_t fours) {
    vectorised([&] {
      const auto params = *static_cast<const Math::Params*>(run.params);
      Byte* const to = given_to;
      const Byte* const from = given_from;
      OD_INDEPENDENT_LOOP
      for (int64_t at = 0, count = fours; at < count; ++at) {
        const FourPixels<kChannels> four(from + 4 * kChannels * at);
        std::array<uint, kMade> words{};
        OD_UNROLLED(k, 4) {
          const Rgb made = Math::apply(four[k], params);
          const std::array<uint, 4> bytes{made.r, made.g, made.b, four(k, kChannels - 1)};
          OD_UNROLLED(c, kMade) words[(k * kMade + c) / 4] |= bytes[c] << 8 * ((k * kMade + c) % 4);
        }
        OD_UNROLLED(k, kMade) set_word(to + 4 * (kMade * at + k), words[k]);
      }
    });
  };
  const int64_t whole = run.pixels / 4 * 4, rest = run.pixels - whole;
  map_fours(reinterpret_cast<Byte*>(run.to), reinterpret_cast<const Byte*>(run.from), whole / 4);
  if (rest == 0) return;
  std::array<Byte, 4 * kChannels> last{};
  std::memcpy(last.data(), run.from + whole * kChannels, rest * kChannels);
  map_fours(last.data(), last.data(), 1);
  std::memcpy(run.to + whole * kMade, last.data(), rest * kMade);
}

template <class Math, int kChannels>
void map_real_pixels(const Run& run) {
  vectorised([&] {
    constexpr int kMade = Math::kMakesGray ? 1 : kChannels;
    const auto params = *static_cast<const Math::Params*>(run.params);
    auto* const to = reinterpret_cast<float*>(run.to);
    const auto* const from = reinterpret_cast<const float*>(run.from);
    const int64_t count = run.pixels;
    OD_INDEPENDENT_LOOP
    for (int64_t at = 0; at < count; ++at) {
      const float* pixel = from + kChannels * at;
      const float last = pixel[kChannels - 1];
      const RealRgb made = Math::apply(RealRgb{pixel[0], pixel[1], pixel[2]}, params);
      to[kMade * at] = made.r;
      if constexpr (kMade >= 3) {
        to[kMade * at + 1] = made.g;
        to[kMade * at + 2] = made.b;
      }
      if constexpr (kMade == 4) to[kMade * at + 3] = last;
    }
  });
}

template <class Math>
void map_pixel_run(const Run& run) {
  if (run.channels < 3) {
    std::memmove(run.to, run.from, run.pixels * run.channels * (run.is_float ? sizeof(float) : 1));
  } else if (run.is_float) {
    (run.channels == 3 ? map_real_pixels<Math, 3> : map_real_pixels<Math, 4>)(run);
  } else {
    (run.channels == 3 ? map_byte_pixels<Math, 3> : map_byte_pixels<Math, 4>)(run);
  }
}

}  // namespace od::kit
