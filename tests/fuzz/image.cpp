// Files of the formats whose bytes opdock reads itself, in part or whole: BMP, GIF, TIFF and WebP.
#include <vector>

#include "codec/decode/formats.hpp"
#include "target.hpp"

void fuzz::test(std::string_view input) {
  using namespace od::codec;
  const Bytes file(reinterpret_cast<const uint8_t*>(input.data()), input.size());
  const Format& format = format_of(file);
  const Header header = format.read_header(file, true);
  require(header.height > 0 && header.width > 0, "an image has pixels");
  require(header.orientation >= 1 && header.orientation <= 8, "an orientation is from 1 to 8");
  if (header.height > (1 << 14) / header.width) return;
  const auto decoded = [&](Pixels pixels, uint8_t before) {
    std::vector<uint8_t> image(header.height * header.width * pixel_bytes(header, pixels), before);
    format.decode(file, pixels, image.data());
    return image;
  };
  require(decoded(Pixels::kAsStored, 0) == decoded(Pixels::kAsStored, 255),
          "every pixel is written");
  (void)decoded(header.has_colour ? Pixels::kRgb8 : Pixels::kGray8, 0);
  if (header.has_palette || !header.has_colour) (void)decoded(Pixels::kIndices, 0);
}
