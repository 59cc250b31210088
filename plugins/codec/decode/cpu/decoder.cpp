#include "codec/decode/cpu/decoder.hpp"

#include "codec/decode/cpu/blocks.hpp"
#include "codec/decode/cpu/colour.hpp"

namespace od::codec::cpu {

bool decode(const SequentialJpeg& file, const Box& part, int channels, uint8_t* to) {
  const Scan scan(file);
  if (scan.intervals() == 0) return false;
  const auto reader = std::make_unique<ScanReader>(file, scan);
  std::vector<Plane> planes;
  planes.reserve(file.header.channels);
  for (int at = 0; at < file.header.channels; ++at) planes.emplace_back(file, at, part);
  RowMaker maker(planes, part, channels);

  const int64_t mcu_height = 8 * file.components[0].tall, bottom = part.top + part.height;
  int64_t y = part.top;
  for (int64_t read = mcu_height; read - mcu_height < file.header.height; read += mcu_height) {
    if (!reader->read_row(planes)) {
      if (reader->has_run_out) fail(OD_ERROR_DATA, "cannot decode the JPEG: the file is truncated");
      return false;
    }
    // The last row of pixels may need chroma of the next row of MCUs.
    const int64_t ready = read < file.header.height ? std::min(read - 1, bottom) : bottom;
    for (; y < ready; ++y) maker.make(y, to + (y - part.top) * part.width * channels);
  }
  return true;
}

}  // namespace od::codec::cpu
