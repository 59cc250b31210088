#pragma once

#include "codec/decode/formats.hpp"

namespace od::codec {

// Walks the chunks itself, since the orientation may follow the pixels, and the output's shape is
// needed before those are read.
int png_orientation(Bytes file);

}  // namespace od::codec
