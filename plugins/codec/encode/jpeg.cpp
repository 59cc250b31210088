#include "codec/encode/formats.hpp"
#include "codec/libjpeg.hpp"

namespace od::codec {
namespace {

struct Writer {
  Writer() {
    info.err = &errors;
    info.client_data = this;
    destination.init_destination = [](j_compress_ptr codec) { grow(codec); };
    destination.empty_output_buffer = grow;
    destination.term_destination = [](j_compress_ptr) {};
  }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { jpeg_destroy_compress(&info); }

  static boolean grow(j_compress_ptr codec) {
    auto& writer = *static_cast<Writer*>(codec->client_data);
    const size_t full = writer.file.size();
    writer.errors.escape.allocate(
        [&] { writer.file.resize(std::max<size_t>(2 * full, 16 << 10)); });
    writer.destination.next_output_byte = writer.file.data() + full;
    writer.destination.free_in_buffer = writer.file.size() - full;
    return TRUE;
  }

  JpegErrors errors{OD_ERROR_FAILED, "cannot encode the JPEG: "};
  jpeg_compress_struct info{};
  jpeg_destination_mgr destination{};
  std::vector<uint8_t> file;
};

}  // namespace

std::vector<uint8_t> encode_jpeg(const Raster& image, int quality) {
  Writer writer;
  jpeg_compress_struct& info = writer.info;
  writer.errors.escape.run([&] {
    jpeg_create_compress(&info);
    info.dest = &writer.destination;
    info.image_height = image.height;
    info.image_width = image.width;
    info.input_components = image.channels;
    info.in_color_space = image.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&info);
    jpeg_set_quality(&info, quality, TRUE);
    jpeg_start_compress(&info, TRUE);
    for (int64_t y = 0; y < image.height; ++y) {
      auto* row = const_cast<uint8_t*>(image.row(y));
      jpeg_write_scanlines(&info, &row, 1);
    }
    jpeg_finish_compress(&info);
  });
  writer.file.resize(writer.file.size() - writer.destination.free_in_buffer);
  return std::move(writer.file);
}

}  // namespace od::codec
