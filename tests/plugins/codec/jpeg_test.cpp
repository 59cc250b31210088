// The CPU's JPEG decoder beside libjpeg, with each instruction set.
#include <cstdio>
// It needs FILE and size_t.
#include <jpeglib.h>

#include "support/devices.hpp"
#include "support/tensors.hpp"

namespace test {
namespace {

// Noise of any strength, in any of the usual samplings.
Bytes random_jpeg(Random& random, int64_t height, int64_t width) {
  jpeg_compress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  jpeg_create_compress(&info);
  unsigned char* memory = nullptr;
  unsigned long length = 0;  // NOLINT(google-runtime-int): libjpeg's type
  jpeg_mem_dest(&info, &memory, &length);
  info.image_height = height;
  info.image_width = width;
  info.input_components = draw(random, 0, 4) == 0 ? 1 : 3;
  info.in_color_space = info.input_components == 1 ? JCS_GRAYSCALE : JCS_YCbCr;
  jpeg_set_defaults(&info);
  jpeg_set_quality(&info, static_cast<int>(std::min<int64_t>(draw(random, 20, 120), 100)), TRUE);
  info.comp_info[0].h_samp_factor = static_cast<int>(draw(random, 1, 2));
  info.comp_info[0].v_samp_factor = static_cast<int>(draw(random, 1, 2));
  info.optimize_coding = static_cast<boolean>(draw(random, 0, 1));
  info.restart_interval = std::max<int64_t>(draw(random, -5, 5), 0);
  jpeg_start_compress(&info, TRUE);
  const int64_t weakening = draw(random, 0, 6), level = draw(random, 0, 255);
  for (int64_t y = 0; y < height; ++y) {
    Bytes samples = random_bytes(random, width * info.input_components);
    for (uint8_t& sample : samples) sample = (sample >> weakening) + level + y;
    JSAMPROW row = samples.data();
    jpeg_write_scanlines(&info, &row, 1);
  }
  jpeg_finish_compress(&info);
  jpeg_destroy_compress(&info);
  const std::unique_ptr<unsigned char, void (*)(void*)> owned(memory, std::free);
  return {memory, memory + length};
}

// Cut from the whole image.
Bytes rgb_by_libjpeg(const Bytes& file, const Ints& box) {
  jpeg_decompress_struct info{};
  jpeg_error_mgr errors{};
  info.err = jpeg_std_error(&errors);
  jpeg_create_decompress(&info);
  jpeg_mem_src(&info, file.data(), file.size());
  jpeg_read_header(&info, TRUE);
  info.out_color_space = JCS_EXT_RGB;
  jpeg_start_decompress(&info);
  Bytes part, pixels(size_t{3} * info.image_width);
  for (int64_t y = 0; y < box[0] + box[2]; ++y) {
    JSAMPROW row = pixels.data();
    jpeg_read_scanlines(&info, &row, 1);
    if (y >= box[0]) part.insert(part.end(), row + 3 * box[1], row + 3 * (box[1] + box[3]));
  }
  jpeg_destroy_decompress(&info);
  return part;
}

}  // namespace

TEST_CASE("codec.decode gives libjpeg's pixels for any part of random JPEGs") {
  const od::Prepared decode("codec.decode");
  Random random(31);
  for (int round = 0; round < 200; ++round) {
    const int64_t height = draw(random, 1, 50), width = draw(random, 1, round % 4 == 0 ? 300 : 20);
    const Bytes file = random_jpeg(random, height, width);
    const int64_t top = draw(random, 0, height - 1), left = draw(random, 0, width - 1);
    const Ints part{top, left, draw(random, 1, height - top), draw(random, 1, width - left)};
    for (const Ints& box : {part, Ints{0, 0, height, width}}) {
      const Bytes expected = rgb_by_libjpeg(file, box);
      for_each_simd_target([&] {
        INFO("round ", round);
        CHECK(read_bytes(decode(tensor_of(file, kU8, {std::ssize(file)}), tensor_of(box))) ==
              expected);
      });
    }
  }
}

}  // namespace test
