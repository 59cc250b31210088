// What this plugin's operators need for images, beyond the kit's.
#pragma once

#include "opdock/kit/detail/images.hpp"

namespace od::image {

constexpr Arg kAnyImageArg{.doc = "HW, HWC or NHWC, of any dtype and with any channels."};

// check_channels as a shape rule.
inline void check_input_channels(Input x) { check_channels(x); }

// Whether it is what the tuned kernels take: uint8 or float32, with 1 to kMostChannels channels.
bool is_usual(View x);

// `supports` tests for those kernels, and for the ones that take the rest.
const char* needs_usual(Call call);
const char* needs_unusual(Call call);

// The shape of `x` with another height and width.
Shape with_size(View x, int64_t height, int64_t width);

// As needs_packed_rows, and that the output is compact.
const char* needs_compact_output(Call call);

// Compact images like `x` but of that size, in scratch memory on the call's device.
Images in_scratch(Call call, const Images& x, int64_t height, int64_t width, int64_t item);

}  // namespace od::image
