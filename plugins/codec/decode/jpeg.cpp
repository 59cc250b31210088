#include <cstring>
#include <memory>

#include "codec/decode/cpu/decoder.hpp"
#include "codec/decode/jpeg_reader.hpp"
#include "codec/decode/orientation.hpp"
#include "codec/decode/rows.hpp"

namespace od::codec {
namespace {

Header read_header(Bytes file, bool wants_orientation) {
  return JpegReader(file, wants_orientation).header();
}

// From CMYK, whose inks are stored inverted as Adobe writes them; or from gray.
void to_rgb(uint8_t* to, const uint8_t* from, size_t pixels, bool is_cmyk) {
  for (size_t at = 0; at < pixels; ++at) {
    for (size_t channel = 0; channel < 3; ++channel) {
      to[3 * at + channel] =
          is_cmyk ? colour_of_ink(255 - from[4 * at + channel], 255 - from[4 * at + 3]) : from[at];
    }
  }
}

// libjpeg converts no colours of a lossless file.
J_COLOR_SPACE colours_for(const jpeg_decompress_struct& info, Pixels pixels) {
  if (info.num_components == 4) return JCS_CMYK;
  const bool keeps_gray = pixels != Pixels::kRgb8 || info.Ss != 0;
  return info.num_components == 1 && keeps_gray ? JCS_GRAYSCALE : JCS_EXT_RGB;
}

size_t spare_pitch_for(const jpeg_decompress_struct& info) {
  return (4 * info.image_width + 63) / 64 * 64;
}

// Writes the part's compact rows. A conversion or a crop goes through a buffer of a few rows.
void read_part(JpegReader& reader, Pixels pixels, const Box& part, uint8_t* to) {
  constexpr size_t kRowsAtOnce = 16;
  // Chroma is upsampled as if the crop's edges were the image's, so they must lie outside the part.
  constexpr int64_t kMargin = 4, kNarrowest = 16;
  jpeg_decompress_struct& info = reader.info;
  info.out_color_space = colours_for(info, pixels);
  const bool is_cmyk = info.out_color_space == JCS_CMYK;
  const bool converts =
      is_cmyk || (info.out_color_space == JCS_GRAYSCALE && pixels == Pixels::kRgb8);
  const size_t pitch = part.width * pixel_bytes(reader.header(), pixels);
  const int64_t right =
      std::min<int64_t>(info.image_width, std::max(part.left + part.width + kMargin, kNarrowest));
  auto left = static_cast<JDIMENSION>(
      std::max<int64_t>(0, std::min(part.left - kMargin, right - kNarrowest)));
  auto width = static_cast<JDIMENSION>(right - left);
  const bool is_direct = !converts && part.width == info.image_width;
  const size_t spare_pitch = is_direct ? 0 : spare_pitch_for(info);
  const auto spare = std::make_unique_for_overwrite<uint8_t[]>(kRowsAtOnce * spare_pitch);
  reader.run([&] {
    jpeg_start_decompress(&info);
    if (width < info.image_width) jpeg_crop_scanline(&info, &left, &width);
    if (part.top > 0) jpeg_skip_scanlines(&info, part.top);
    const size_t before = (part.left - left) * info.output_components;
    for (int64_t done = 0; done < part.height;) {
      const size_t count = std::min<size_t>(kRowsAtOnce, part.height - done);
      std::array<JSAMPROW, kRowsAtOnce> rows{};
      for (size_t k = 0; k < count; ++k)
        rows[k] = is_direct ? to + (done + k) * pitch : &spare[k * spare_pitch];
      for (const uint8_t* row :
           std::span(rows).first(jpeg_read_scanlines(&info, rows.data(), count))) {
        uint8_t* target = to + done++ * pitch;
        if (converts) {
          to_rgb(target, row + before, part.width, is_cmyk);
        } else if (!is_direct) {
          std::memcpy(target, row + before, pitch);
        }
      }
    }
  });
}

void decode(Bytes file, Pixels pixels, uint8_t* to) {
  JpegReader reader(file, false);
  read_part(reader, pixels, reader.header().whole(), to);
}

// Whether a file is damaged must not depend on the part, so the rest of the scan is read too, but
// makes no pixels. libjpeg would not read it for a skip to the very end.
void check_rest(JpegReader& reader) {
  jpeg_decompress_struct& info = reader.info;
  if (info.input_iMCU_row == info.total_iMCU_rows) return;
  const auto last_row = std::make_unique_for_overwrite<uint8_t[]>(spare_pitch_for(info));
  reader.run([&] {
    JSAMPROW row = last_row.get();
    for (int at = 0; at < info.num_components; ++at) info.comp_info[at].component_needed = FALSE;
    jpeg_skip_scanlines(&info, info.output_height - 1 - info.output_scanline);
    jpeg_read_scanlines(&info, &row, 1);
  });
}

bool decode_part(Bytes file, Pixels pixels, const Box& part, uint8_t* to) {
  JpegReader reader(file, false);
  if (!reader.is_one_pass()) return false;
  read_part(reader, pixels, part, to);
  check_rest(reader);
  return true;
}

// Without a part, the whole.
bool decode_ordinary(Bytes file, Pixels pixels, const Box* part, uint8_t* to) {
  SequentialJpeg found{};
  return read_sequential(file, false, found) == nullptr &&
         cpu::decode(found, part != nullptr ? *part : found.header.whole(),
                     static_cast<int>(pixel_bytes(found.header, pixels)), to);
}

void decode_any(Bytes file, Pixels pixels, uint8_t* to) {
  if (!decode_ordinary(file, pixels, nullptr, to)) decode(file, pixels, to);
}

bool decode_any_part(Bytes file, Pixels pixels, const Box& part, uint8_t* to) {
  return decode_ordinary(file, pixels, &part, to) || decode_part(file, pixels, part, to);
}

}  // namespace

boolean JpegReader::on_metadata(j_decompress_ptr codec) {
  auto& reader = *static_cast<JpegReader*>(codec->client_data);
  Escape& escape = reader.errors_.escape;
  jpeg_source_mgr& source = *codec->src;
  const Bytes rest(source.next_input_byte, source.bytes_in_buffer);
  const size_t length = std::max(2, rest.size() < 2 ? 0 : rest[0] << 8 | rest[1]);
  if (length > rest.size()) escape.jump("the file is truncated");
  source.next_input_byte += length;
  source.bytes_in_buffer -= length;
  escape.allocate([&] { reader.metadata_.add(as_text(rest.subspan(2, length - 2))); });
  return TRUE;
}

Header JpegReader::header() const {
  const bool has_colour = info.num_components > 1;
  return {info.image_height, info.image_width,       has_colour ? 3 : 1, 1,
          has_colour,        metadata_.orientation()};
}

const Format kJpeg{"a JPEG", read_header, decode_any, decode_any_part, peek_jpeg};
const Format kLibjpegAlone{"a JPEG", read_header, decode, decode_part};

}  // namespace od::codec
