#include <webp/encode.h>

#include <memory>
#include <span>

#include "codec/encode/formats.hpp"

namespace od::codec {

// WebP has no gray.
std::vector<uint8_t> encode_webp(const Raster& image, int quality, bool is_lossless) {
  const auto require = [](int has_succeeded) {
    if (has_succeeded == 0) throw std::bad_alloc();
  };
  WebPConfig config{};
  WebPPicture picture{};
  require(WebPConfigInit(&config) & WebPPictureInit(&picture));
  config.quality = static_cast<float>(quality);
  config.lossless = config.exact = is_lossless ? 1 : 0;
  picture.use_argb = 1;
  picture.width = static_cast<int>(image.width);
  picture.height = static_cast<int>(image.height);
  const std::unique_ptr<WebPPicture, void (*)(WebPPicture*)> pixels(&picture, WebPPictureFree);
  require(WebPPictureAlloc(&picture));
  const int step = image.channels > 2 ? 1 : 0;
  for (int64_t y = 0; y < image.height; ++y) {
    const uint8_t* from = image.row(y);
    for (uint32_t& to : std::span(picture.argb + y * picture.argb_stride, image.width)) {
      const uint32_t alpha = image.channels % 2 == 0 ? from[image.channels - 1] : 255;
      to = alpha << 24 | from[0] << 16 | from[step] << 8 | from[step + step];
      from += image.channels;
    }
  }
  WebPMemoryWriter file{};
  WebPMemoryWriterInit(&file);
  const std::unique_ptr<WebPMemoryWriter, void (*)(WebPMemoryWriter*)> bytes(&file,
                                                                             WebPMemoryWriterClear);
  picture.writer = WebPMemoryWrite;
  picture.custom_ptr = &file;
  if (WebPEncode(&config, &picture) != 0) return {file.mem, file.mem + file.size};
  if (picture.error_code != VP8_ENC_ERROR_PARTITION0_OVERFLOW &&
      picture.error_code != VP8_ENC_ERROR_PARTITION_OVERFLOW)
    throw std::bad_alloc();
  fail(OD_ERROR_VALUE, "input 'x' has too much detail for a WebP of that quality");
}

}  // namespace od::codec
