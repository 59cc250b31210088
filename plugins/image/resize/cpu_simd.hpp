// The portable vector loop of the CPU's resize, which serves both passes.
#pragma once

#include <span>
#include <vector>

#include "image/resize/arithmetic.hpp"

namespace od::image {

// Lines are at least this many elements long.
constexpr int64_t kLineStep = 32;

// How each of some output lines is made of input lines.
template <class Weight>
struct Recipe {
  struct Tap {
    int32_t line;
    Weight weight;
  };

  void clear() {
    taps.clear();
    ends.clear();
  }
  void add_output(std::span<const Tap> own) {
    taps.insert(taps.end(), own.begin(), own.end());
    ends.push_back(static_cast<int32_t>(taps.size()));
  }
  [[nodiscard]] std::span<const Tap> taps_of(size_t output) const {
    return {taps.data() + (output > 0 ? ends[output - 1] : 0), taps.data() + ends[output]};
  }

  std::vector<Tap> taps;
  std::vector<int32_t> ends;  // of each output's taps
};

// Elements at `data`, in lines that start `pitch` elements apart.
template <class T>
struct Lines {
  T* data;
  int64_t pitch;
};

// Makes each output line, of `length` elements.
void mix(Lines<uint8_t> to, Lines<const uint8_t> from, int64_t length,
         const Recipe<int32_t>& recipe);
void mix(Lines<float> to, Lines<const uint8_t> from, int64_t length, const Recipe<float>& recipe);
void mix(Lines<uint8_t> to, Lines<const float> from, int64_t length, const Recipe<float>& recipe);
void mix(Lines<float> to, Lines<const float> from, int64_t length, const Recipe<float>& recipe);

// The fastest loop for bytes with Pillow's weights that can run here: this file's, that of
// cpu_pairs.hpp, or that of cpu_dots.hpp.
enum class ByteLoop : uint8_t { kPortable, kPairs, kDots };
ByteLoop best_byte_loop();

}  // namespace od::image
