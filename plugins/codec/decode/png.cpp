#include <bit>
#include <cstring>
#include <new>

#include "codec/decode/formats.hpp"
#include "codec/decode/png_metadata.hpp"
#include "codec/libpng.hpp"

namespace od::codec {
namespace {

class Reader {
 public:
  explicit Reader(Bytes file)
      : png(create_png(png_create_read_struct_2, escape)),
        info(png_create_info_struct(png)),
        rest_(file) {}
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }

  Header read_header() {
    if (info == nullptr) throw std::bad_alloc();
    escape.run([this] {
      png_set_read_fn(png, this, read);
      // The operator has its own limit on pixels. Only tRNS of the optional chunks changes them.
      png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
      png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      // Some encoders claim a smaller window than they use.
      png_set_option(png, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON);
      png_read_info(png, info);
    });
    const int type = png_get_color_type(png, info);
    const bool has_colour = (type & PNG_COLOR_MASK_COLOR) != 0;
    const bool has_alpha =
        (type & PNG_COLOR_MASK_ALPHA) != 0 || png_get_valid(png, info, PNG_INFO_tRNS) != 0;
    return {png_get_image_height(png, info),
            png_get_image_width(png, info),
            (has_colour ? 3 : 1) + (has_alpha ? 1 : 0),
            png_get_bit_depth(png, info) == 16 ? 2 : 1,
            has_colour,
            1,
            type == PNG_COLOR_TYPE_PALETTE};
  }

  // After an error: whether only the end of zlib's stream is missing. Every row is then written,
  // and libpng has checked the chunks that held them, and gone past them in search of more.
  [[nodiscard]] bool lacks_only_trailer() const {
    constexpr png_uint_32 kPixelData = 0x49444154;  // "IDAT"
    const bool is_interlaced = png_get_interlace_type(png, info) != PNG_INTERLACE_NONE;
    return png_get_io_chunk_type(png) != kPixelData &&
           (is_interlaced ? png_get_current_pass_number(png) == PNG_INTERLACE_ADAM7_PASSES
                          : png_get_current_row_number(png) == png_get_image_height(png, info));
  }

  Escape escape{OD_ERROR_DATA, "cannot decode the PNG: "};
  png_structp png;
  png_infop info;

 private:
  static void read(png_structp png, png_bytep to, size_t bytes) {
    Bytes& rest = static_cast<Reader*>(png_get_io_ptr(png))->rest_;
    if (bytes > rest.size()) png_error(png, "the file is truncated");
    std::memcpy(to, rest.data(), bytes);
    rest = rest.subspan(bytes);
  }

  Bytes rest_;
};

Header read_header(Bytes file, bool wants_orientation) {
  Reader reader(file);
  Header header = reader.read_header();
  // Deflate shrinks data 1,032 times at most.
  header.lacks_data = static_cast<double>(png_get_rowbytes(reader.png, reader.info)) *
                          static_cast<double>(header.height) / 1032 >
                      static_cast<double>(file.size());
  if (wants_orientation) header.orientation = png_orientation(file);
  return header;
}

void decode(Bytes file, Pixels pixels, uint8_t* to) {
  Reader reader(file);
  const Header header = reader.read_header();
  const auto pitch = static_cast<size_t>(header.width * pixel_bytes(header, pixels));
  png_structp png = reader.png;
  const auto read_rows = [&] {
    // Pillow scales gray of two or four bits, and keeps one bit as 0 and 1.
    const bool keeps_numbers = pixels == Pixels::kIndices &&
                               (header.has_palette || png_get_bit_depth(png, reader.info) == 1);
    keeps_numbers ? png_set_packing(png) : png_set_expand(png);
    if (pixels != Pixels::kAsStored) png_set_strip_alpha(png);
    if (pixels == Pixels::kRgb8 || pixels == Pixels::kGray8) {
      png_set_strip_16(png);
    } else if (std::endian::native == std::endian::little) {
      png_set_swap(png);
    }
    if (pixels == Pixels::kRgb8) png_set_gray_to_rgb(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, reader.info);
    if (png_get_rowbytes(png, reader.info) != pitch) png_error(png, "its rows have an odd size");
    for (int pass = 0; pass < passes; ++pass) {
      for (int64_t y = 0; y < header.height; ++y) png_read_row(png, to + y * pitch, nullptr);
    }
  };
  try {
    reader.escape.run(read_rows);
  } catch (const Error&) {
    if (!reader.lacks_only_trailer()) throw;
  }
}

}  // namespace

const Format kPng{"a PNG", read_header, decode};

}  // namespace od::codec
