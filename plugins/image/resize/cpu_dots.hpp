// The passes of a resize of bytes, for processors whose AVX-512 permutes bytes and sums their
// products. A 32-bit lane holds four taps of one element, and a weight is three signed bytes, so
// three such products give Pillow's sum exactly.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "image/resize/cpu_simd.hpp"

namespace od::image {

class DotPasses {
 public:
  using Taps = std::span<const Recipe<int32_t>::Tap>;

  // For tiles that read so many lines and make so many columns, at most.
  DotPasses(int64_t channels, int64_t lines, int64_t columns);

  // The recipe counts pixels from the start of the lines that `across` will be given.
  void set_columns(const Recipe<int32_t>& recipe, int64_t inputs, bool mirrors);
  void across(std::span<const uint8_t* const> lines);
  // Makes one output row from the lines of `across`.
  void down(Taps taps, uint8_t* to);

  static constexpr int kLanes = 16, kQuad = 4;

  struct alignas(64) Vector {
    std::array<uint32_t, kLanes> lanes;
  };
  using Limbs = std::array<uint32_t, 3>;  // of four weights, the lowest bytes first

  // The lanes whose first quad lies in the 64 bytes from `start` on.
  struct Window {
    int64_t start;
    uint64_t bytes;  // a bit for each byte of those lanes
  };

  // What makes 16 elements of a line.
  struct Block {
    Vector picks;  // for each byte of the lanes, its place in its window
    int32_t quads, windows;
    bool reaches_end;  // of the line, so that it must not load whole windows
  };

 private:
  int64_t channels_, elements_ = 0, line_bytes_ = 0;
  std::vector<Block> blocks_;
  std::vector<Window> windows_;  // of all blocks, in turn
  std::vector<Vector> weights_;  // likewise: three for each quad
  std::vector<Limbs> limbs_;
  int64_t pitch_;  // of the next
  // Each lane is an element of four lines.
  std::unique_ptr<Vector[]> between_;  // NOLINT(modernize-avoid-c-arrays): uninitialised
};

}  // namespace od::image
