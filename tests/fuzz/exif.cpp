// Metadata: as EXIF, as XMP, and inside a PNG or a JPEG.
#include "codec/decode/orientation.hpp"
#include "codec/decode/png_metadata.hpp"
#include "target.hpp"

void fuzz::test(std::string_view input) {
  using namespace od::codec;
  const auto check = [](int orientation) {
    require(orientation >= 1 && orientation <= 8, "an orientation is from 1 to 8");
  };
  check(find_orientation(input, {}));
  check(find_orientation({}, input));
  const Bytes file(reinterpret_cast<const uint8_t*>(input.data()), input.size());
  if (input.starts_with("\x89PNG\r\n\x1A\n")) check(png_orientation(file));
  if (input.starts_with("\xFF\xD8\xFF")) check(kJpeg.read_header(file, true).orientation);
}
