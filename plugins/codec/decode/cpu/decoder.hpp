// opdock's own decoder of sequential JPEGs on the CPU. Like the GPU's, it gives libjpeg-turbo's
// bytes or leaves the file to it. It reads all codes, but transforms only the blocks of the part.
#pragma once

#include "codec/decode/jpeg_markers.hpp"

namespace od::codec::cpu {

// Writes the part's compact rows, with 3 channels, or with 1 for a gray file. False if the file is
// odd or damaged; `to` may have been written then. Throws libjpeg's error for a truncated one.
bool decode(const SequentialJpeg& file, const Box& part, int channels, uint8_t* to);

}  // namespace od::codec::cpu
