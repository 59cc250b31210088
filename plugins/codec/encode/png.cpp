#include <algorithm>
#include <bit>

#include "codec/encode/formats.hpp"
#include "codec/libpng.hpp"

namespace od::codec {
namespace {

struct Writer {
  Writer()
      : png(create_png(png_create_write_struct_2, escape)), info(png_create_info_struct(png)) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { png_destroy_write_struct(&png, &info); }

  // NOLINTNEXTLINE(readability-non-const-parameter): libpng's signature
  static void write(png_structp png, png_bytep from, size_t bytes) {
    auto& writer = *static_cast<Writer*>(png_get_io_ptr(png));
    const size_t before = writer.file.size();
    writer.escape.allocate([&] { writer.file.resize(before + bytes); });
    std::copy_n(from, bytes, writer.file.data() + before);
  }

  Escape escape{OD_ERROR_FAILED, "cannot encode the PNG: "};
  png_structp png;
  png_infop info;
  std::vector<uint8_t> file;
};

}  // namespace

std::vector<uint8_t> encode_png(const Raster& image) {
  // zlib's default of 6 takes several times as long on photographs, for a few percent.
  constexpr int kCompression = 3;
  constexpr std::array kTypes{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                              PNG_COLOR_TYPE_RGB_ALPHA};
  Writer writer;
  if (writer.info == nullptr) throw std::bad_alloc();
  png_structp png = writer.png;
  writer.escape.run([&] {
    png_set_write_fn(png, &writer, Writer::write, [](png_structp) {});
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, writer.info, image.width, image.height, 8 * image.sample_bytes,
                 kTypes[image.channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_set_compression_level(png, kCompression);
    png_write_info(png, writer.info);
    if (std::endian::native == std::endian::little) png_set_swap(png);
    for (int64_t y = 0; y < image.height; ++y) png_write_row(png, image.row(y));
    png_write_end(png, nullptr);
  });
  return std::move(writer.file);
}

}  // namespace od::codec
