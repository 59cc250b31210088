// One encoded image, and its decoding on the host.
#pragma once

#include <opdock/plugin.hpp>

#include "codec/decode/formats.hpp"

namespace od::codec {

// In the order of the attribute's choices.
enum class Mode : uint8_t { kRgb, kGray, kUnchanged, kIndices, kOnWhite };

// Where input 'box', which may be left out, lies in the stored image. Throws unless it is inside.
Box stored_part(const Header& header, View box);

// What decoding that part gives: upright, and HWC or for indices HW.
Shape shape_of(const Header& header, Box part, Mode mode);

// As stored_part, for a kernel. Throws unless it suits `image`, as the caller's bytes may have
// changed.
Box part_for(const Header& header, View box, Mode mode, View image);

struct File {
  // Throws unless `data` begins as a file of a known format does.
  explicit File(View data);

  [[nodiscard]] Header peek(bool orient) const;

  // Writes the compact pixels of `image`, whose own memory may be on a device, to `to`.
  void decode(Mode mode, bool orient, View box, View image, uint8_t* to) const;

  Bytes bytes;
  const Format* format;
};

}  // namespace od::codec
