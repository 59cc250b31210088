// Reads a JPEG's header without libjpeg, which takes ten times as long. It judges no file to be
// bad: whatever is not ordinary is left to libjpeg.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "codec/decode/formats.hpp"

namespace od::codec {

// The EXIF and XMP among a file's APP1 segments, which must outlast it.
class JpegMetadata {
 public:
  void add(std::string_view segment);
  [[nodiscard]] int orientation() const;

 private:
  std::string_view exif_, xmp_;
  std::string joined_;  // EXIF that came in several segments
};

// Steps from marker to marker, and reads no table.
std::optional<Header> peek_jpeg(Bytes file, bool wants_orientation);

// One Huffman-coded scan of 8-bit gray or YCbCr, whose tables libjpeg takes. It points into the
// file.
struct SequentialJpeg {
  struct Component {
    // The quantiser's, in zigzag order.
    [[nodiscard]] int step_at(size_t place) const {
      return quantiser.size() == 64 ? quantiser[place]
                                    : quantiser[2 * place] << 8 | quantiser[2 * place + 1];
    }

    int wide, tall;              // its blocks in an MCU: 1 or 2 each way
    Bytes quantiser;             // 64 numbers of one or two bytes
    std::array<Bytes, 2> codes;  // for DC and AC: 16 counts, and the symbols
  };

  [[nodiscard]] int64_t mcus_across() const;
  [[nodiscard]] int64_t mcus() const;
  [[nodiscard]] int mcu_blocks() const;
  [[nodiscard]] int64_t restarts() const;

  Header header;
  std::array<Component, 3> components;  // both of chroma are sampled alike, and no finer than luma
  int restart_interval;
  Bytes scan;  // up to the end of the file
};

// Returns what the file is instead, such as "a progressive JPEG"; or nullptr, and fills `found`.
const char* read_sequential(Bytes file, bool wants_orientation, SequentialJpeg& found);

}  // namespace od::codec
