// An AVIF image, or the first of a sequence, in 8 bits.
#include <avif/avif.h>

#include <memory>

#include "codec/decode/rows.hpp"

namespace od::codec {
namespace {

using Decoder = std::unique_ptr<avifDecoder, void (*)(avifDecoder*)>;

void check(avifResult result) {
  if (result == AVIF_RESULT_OK) return;
  fail(OD_ERROR_DATA, "cannot decode the AVIF: ",
       result == AVIF_RESULT_TRUNCATED_DATA ? "the file is truncated" : avifResultToString(result));
}

Decoder open(Bytes file) {
  Decoder decoder(avifDecoderCreate(), avifDecoderDestroy);
  if (!decoder) throw std::bad_alloc();
  // Common encoders break the rules that these check.
  decoder->strictFlags = AVIF_STRICT_DISABLED;
  check(avifDecoderSetIOMemory(decoder.get(), file.data(), file.size()));
  check(avifDecoderParse(decoder.get()));
  if (decoder->image->width == 0 || decoder->image->height == 0) check(AVIF_RESULT_NO_CONTENT);
  return decoder;
}

// The container turns the image, and then mirrors it. Its EXIF only repeats that.
int orientation_of(const avifImage& image) {
  constexpr std::array<std::array<int, 3>, 4> kByTurnsAndMirror{
      {{1, 4, 2}, {8, 5, 7}, {3, 2, 4}, {6, 7, 5}}};
#if AVIF_VERSION_MAJOR > 0
  const int axis = image.imir.axis & 1;
#else
  const int axis = image.imir.mode & 1;
#endif
  return kByTurnsAndMirror[(image.transformFlags & AVIF_TRANSFORM_IROT) != 0 ? image.irot.angle & 3
                                                                             : 0]
                          [(image.transformFlags & AVIF_TRANSFORM_IMIR) != 0 ? 1 + axis : 0];
}

Header header_of(const avifDecoder& decoder) {
  return {decoder.image->height, decoder.image->width, decoder.alphaPresent != 0 ? 4 : 3, 1, true};
}

Header read_header(Bytes file, bool wants_orientation) {
  const Decoder decoder = open(file);
  Header header = header_of(*decoder);
  if (wants_orientation) header.orientation = orientation_of(*decoder->image);
  return header;
}

// Colours that have alpha are converted with it, since libavif multiplies by one that it drops.
void decode(Bytes file, Pixels pixels, uint8_t* to) {
  const Decoder decoder = open(file);
  const Header header = header_of(*decoder);
  check(avifDecoderNextImage(decoder.get()));
  if (header_of(*decoder) != header) check(AVIF_RESULT_ISPE_SIZE_MISMATCH);
  const int64_t pitch = header.width * header.channels;
  const auto own = pixel_bytes(header, pixels) != header.channels
                       ? std::make_unique_for_overwrite<uint8_t[]>(header.height * pitch)
                       : nullptr;
  avifRGBImage rgb{};
  avifRGBImageSetDefaults(&rgb, decoder->image);
  rgb.depth = 8;
  rgb.format = header.channels == 4 ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
  rgb.pixels = own ? own.get() : to;
  rgb.rowBytes = pitch;
  check(avifImageYUVToRGB(decoder->image, &rgb));
  const RowWriter writer(header, pixels, to);
  for (int64_t y = 0; own && y < header.height; ++y) writer.write(y, &own[y * pitch]);
}

}  // namespace

const Format kAvif{"an AVIF", read_header, decode};

}  // namespace od::codec
