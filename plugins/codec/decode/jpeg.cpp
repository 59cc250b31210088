#include <string>
#include <vector>

#include "codec/decode/formats.hpp"
#include "codec/decode/orientation.hpp"
#include "codec/libjpeg.hpp"

namespace od::codec {
namespace {

using namespace std::string_view_literals;

// Each scan is a pass over the whole image, and a small file can hold thousands.
constexpr int kMostScans = 500;

class Reader {
 public:
  Reader(Bytes file, bool keeps_metadata) {
    info.err = &errors_;
    errors_.emit_message = on_message;
    progress_.progress_monitor = on_progress;
    try {
      run([&] {
        jpeg_create_decompress(&info);
        info.client_data = this;
        info.progress = &progress_;
        jpeg_mem_src(&info, file.data(), file.size());
        if (keeps_metadata) jpeg_save_markers(&info, JPEG_APP0 + 1, 0xFFFF);
        jpeg_read_header(&info, TRUE);
        may_lack_end_ = jpeg_has_multiple_scans(&info) == FALSE && info.arith_code == FALSE;
      });
      if (info.num_components == 2 || info.num_components > 4) {
        fail(OD_ERROR_DATA, "the JPEG has ", info.num_components,
             " components; expected 1, 3 or 4");
      }
    } catch (...) {
      jpeg_destroy_decompress(&info);
      throw;
    }
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { jpeg_destroy_decompress(&info); }

  template <class Body>
  void run(const Body& body) {
    errors_.escape.run(body);
  }

  jpeg_decompress_struct info{};

 private:
  // libjpeg only warns of damage, and fills in gray. Other warnings are of harmless oddities, which
  // many cameras write. A single scan that lacks just its end marker is whole.
  static void on_message(j_common_ptr codec, int level) {
    if (level >= 0) return;
    auto& reader = *static_cast<Reader*>(codec->client_data);
    const int code = codec->err->msg_code;
    reader.has_run_out_ = reader.has_run_out_ || code == JWRN_JPEG_EOF;
    const bool is_harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                             code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL ||
                             code == JWRN_BOGUS_PROGRESSION ||
                             (code == JWRN_JPEG_EOF && reader.may_lack_end_);
    if (is_harmless) return;
    if (reader.has_run_out_) reader.errors_.escape.jump("the file is truncated");
    JpegErrors::stop(codec);
  }

  static void on_progress(j_common_ptr codec) {
    auto& reader = *static_cast<Reader*>(codec->client_data);
    if (reader.info.input_scan_number > kMostScans) {
      reader.errors_.escape.jump("it has more than 500 scans");
    }
  }

  JpegErrors errors_{OD_ERROR_DATA, "cannot decode the JPEG: "};
  jpeg_progress_mgr progress_{};
  bool may_lack_end_ = false;
  bool has_run_out_ = false;
};

int read_orientation(const jpeg_decompress_struct& info) {
  constexpr std::string_view kExif = "Exif\0\0"sv;
  constexpr std::string_view kXmp = "http://ns.adobe.com/xap/1.0/\0"sv;
  std::string exif;
  std::string_view xmp;
  for (const jpeg_marker_struct* marker = info.marker_list; marker != nullptr;
       marker = marker->next) {
    const std::string_view data = as_text({marker->data, marker->data_length});
    if (data.starts_with(kExif)) exif += data.substr(kExif.size());
    if (data.starts_with(kXmp)) xmp = data;
  }
  return find_orientation(exif, xmp);
}

Header read_header(Bytes file, bool wants_orientation) {
  const Reader reader(file, wants_orientation);
  const bool has_colour = reader.info.num_components > 1;
  return {reader.info.image_height,     reader.info.image_width, has_colour ? 3 : 1, 1, has_colour,
          read_orientation(reader.info)};
}

// As Pillow does it: the inks are stored inverted, as Adobe writes them.
void cmyk_to_rgb(uint8_t* to, const uint8_t* from, size_t pixels) {
  for (size_t at = 0; at < pixels; ++at) {
    const int white = from[4 * at + 3];
    for (size_t channel = 0; channel < 3; ++channel) {
      const int ink = (255 - from[4 * at + channel]) * white + 128;
      to[3 * at + channel] = static_cast<uint8_t>(white - ((ink + (ink >> 8)) >> 8));
    }
  }
}

void decode(Bytes file, Pixels pixels, uint8_t* to) {
  constexpr size_t kRowsAtOnce = 16;
  Reader reader(file, false);
  jpeg_decompress_struct& info = reader.info;
  const bool is_cmyk = info.num_components == 4;
  const bool is_gray = info.num_components == 1 && pixels != Pixels::kRgb8;
  info.out_color_space = is_gray ? JCS_GRAYSCALE : JCS_EXT_RGB;
  if (is_cmyk) info.out_color_space = JCS_CMYK;
  const size_t width = info.image_width;
  const size_t pitch = width * (is_gray ? 1 : 3);
  std::vector<uint8_t> inks(is_cmyk ? kRowsAtOnce * 4 * width : 0);
  reader.run([&] {
    jpeg_start_decompress(&info);
    while (info.output_scanline < info.output_height) {
      uint8_t* first = to + info.output_scanline * pitch;
      const size_t count = std::min<size_t>(kRowsAtOnce, info.output_height - info.output_scanline);
      std::array<JSAMPROW, kRowsAtOnce> rows{};
      for (size_t k = 0; k < count; ++k)
        rows[k] = is_cmyk ? &inks[k * 4 * width] : first + k * pitch;
      const size_t read = jpeg_read_scanlines(&info, rows.data(), count);
      if (is_cmyk) cmyk_to_rgb(first, inks.data(), read * width);
    }
  });
}

}  // namespace

const Format kJpeg{read_header, decode};

}  // namespace od::codec
