// What the host and the JPEG decoder's kernels share.
#pragma once

#include "opdock/kit/detail/language.hpp"

namespace od::codec::device {

using kit::Address, kit::Divisor, kit::uint;

#include "codec/layout.glsl"

struct Arguments {
  Address table;
  uint images, unused = 0;
};

void launch_cuda(void* stream, int stage, uint groups, Arguments arguments);

}  // namespace od::codec::device
