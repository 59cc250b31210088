// What operators take from the kit for the images that their tuned kernels do not: of other dtypes,
// or with more channels. Each runs on the call's device.
#pragma once

#include <functional>
#include <vector>

#include "image/regions.hpp"
#include "image/resize/axis.hpp"

namespace od::kit {

struct Recipe;

// The bytes of a pixel of `x`, from one number for each channel or one for all. Throws, and names
// the attribute, unless the dtype holds them.
std::vector<std::byte> pixel_of(View x, int64_t channels, std::span<const double> values,
                                const char* name);

namespace move_unit {

// Where an output row or column lies in the input, in bytes; or kOutside.
using Source = std::function<int64_t(int64_t)>;
constexpr int64_t kOutside = INT64_MIN;

inline Source every(int64_t step) {
  return [step](int64_t at) { return at * step; };
}

// Copies each pixel of `y`, which is compact, from its row's and its column's place in `x`.
struct Move {
  image::Images x, y;  // only the addresses of x count
  int64_t item;
  Source row, column;
  std::vector<std::byte> fill = {};        // a pixel; by default zeros
  std::span<const int64_t> channels = {};  // the input's for each of the output's, if they differ
  bool gives_ones = false;                 // as int64, instead of the input's pixels
};

void move_pixels(Call call, std::span<const Move> moves);
const char* why_not_on_vulkan(Call call);

}  // namespace move_unit

namespace carry_unit {
// A warp to the nearest pixel, with the Params of warp.kit. Attribute 1 is the fill.
void carry_pixels(Call call, const Recipe& recipe);
const char* why_not_on_vulkan(Call call);
}  // namespace carry_unit

namespace deep_unit {
// Resizes uint16, as Pillow does. With `gives_floats` each `y` is float32, of whole numbers.
void resize_deep(Call call, std::span<const image::Region> regions, image::Sampling sampling,
                 bool gives_floats);
const char* why_not_on_vulkan(Call call);
}  // namespace deep_unit

namespace alpha_unit {
// Multiplies the colours by the last channel, or divides them. Each `y` is compact.
void weigh_by_alpha(Call call, std::span<const image::Region> regions, int64_t item, bool divides);
}  // namespace alpha_unit

}  // namespace od::kit
