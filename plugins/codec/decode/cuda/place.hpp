// The last step of a hardware decode: from its RGB pixels, as stored, into the call's outputs.
#pragma once

#include "codec/decode/file.hpp"
#include "common/shared.hpp"

namespace od::codec {

// The room for one image. It keeps the next aligned, and `place` may read a word past the pixels.
constexpr int64_t room_for(const Header& header) {
  constexpr int64_t kAlignment = 256;
  return divide_up(3 * header.height * header.width + 4, kAlignment) * kAlignment;
}

struct Decoded {
  int64_t sample;
  Header header;  // of under 2^30 pixels
  Box part;       // of the stored image, which is all that the output gets
  Bytes file;
  uint8_t* pixels = nullptr;  // on the device
};

// Queues one launch that crops each image and turns it upright, and to gray where its output has
// one channel.
void place(Call call, std::span<const Decoded> images);

}  // namespace od::codec
