#include "codec/decode/file.hpp"

#include <memory>

#include "codec/decode/orientation.hpp"
#include "codec/decode/rows.hpp"
#include "common/luma.hpp"

namespace od::codec {
namespace {

// Not the call's scratch, which a batch would hold for all of its samples at once.
auto temporary(int64_t bytes) { return std::make_unique_for_overwrite<uint8_t[]>(bytes); }

// Where the format cannot decode a part alone, it is cut from the whole.
void read_part(const File& file, const Header& header, Pixels pixels, const Box& part,
               uint8_t* to) {
  const Format& format = *file.format;
  if (part == header.whole()) {
    format.decode(file.bytes, pixels, to);
    return;
  }
  if (format.decode_part != nullptr && format.decode_part(file.bytes, pixels, part, to)) return;
  const int64_t pixel = pixel_bytes(header, pixels);
  const auto whole = temporary(header.height * header.width * pixel);
  format.decode(file.bytes, pixels, whole.get());
  for (int64_t row = 0; row < part.height; ++row) {
    std::copy_n(&whole[((part.top + row) * header.width + part.left) * pixel], part.width * pixel,
                to + row * part.width * pixel);
  }
}

}  // namespace

Box stored_part(const Header& header, View box) {
  if (!box) return header.whole();
  if (box.size() != 4 || box.rank() > 2 || box.shape().back() != 4) {
    fail(OD_ERROR_VALUE, "input 'box' has shape ", shape_text(box.shape()), "; expected 4");
  }
  Box upright = header.whole();
  if (swaps_axes(header.orientation)) std::swap(upright.height, upright.width);
  return as_stored(box_in(upright, box_at(box, 0)), header);
}

Shape shape_of(const Header& header, Box part, Mode mode) {
  if (swaps_axes(header.orientation)) std::swap(part.height, part.width);
  if (mode == Mode::kRgb || mode == Mode::kGray || mode == Mode::kOnWhite)
    return {dtype_of<uint8_t>(), {part.height, part.width, mode == Mode::kGray ? 1 : 3}};
  DLDataType dtype = header.sample_bytes == 2 ? dtype_of<uint16_t>() : dtype_of<uint8_t>();
  if (header.sample_bytes == 4) dtype = header.is_float ? dtype_of<float>() : dtype_of<int32_t>();
  if (mode == Mode::kUnchanged) return {dtype, {part.height, part.width, header.channels}};
  if (header.has_colour && !header.has_palette)
    fail(OD_ERROR_DATA,
         "with mode=indices the image must be gray or have a palette, but it is RGB");
  return {dtype, {part.height, part.width}};
}

Box part_for(const Header& header, View box, Mode mode, View image) {
  const Box part = stored_part(header, box);
  const Shape shape = shape_of(header, part, mode);
  if (!same(shape.dtype, image.dtype()) || !std::ranges::equal(shape.extents(), image.shape())) {
    fail(OD_ERROR_DATA, "input 'data' changed while it was being decoded");
  }
  return part;
}

File::File(View data) : bytes(data.data<uint8_t>(), static_cast<size_t>(data.size())) {
  if (data.rank() != 1) {
    fail(OD_ERROR_VALUE, "input 'data' has shape ", shape_text(data.shape()),
         "; expected a file's bytes, with one axis",
         data.rank() > 1
             ? ". If these are pixels, do not decode them, or give the file in their place"
             : "");
  }
  format = &format_of(bytes);
}

Header File::peek(bool orient) const {
  const auto quick = format->peek != nullptr ? format->peek(bytes, orient) : std::nullopt;
  return quick ? *quick : format->read_header(bytes, orient);
}

void File::decode(Mode mode, bool orient, View box, View image, uint8_t* to) const {
  const Header header = format->read_header(bytes, orient);
  const Box part = part_for(header, box, mode, image);
  const auto unturned = header.orientation != 1 ? temporary(image.bytes()) : nullptr;
  uint8_t* stored = unturned ? unturned.get() : to;
  if (mode == Mode::kGray && header.has_colour) {
    const int64_t pixels = part.height * part.width;
    const auto colours = temporary(3 * pixels);
    const uint8_t* rgb = colours.get();
    read_part(*this, header, Pixels::kRgb8, part, colours.get());
    for (int64_t at = 0; at < pixels; ++at) {
      stored[at] = luma(kPillowLuma, rgb[3 * at], rgb[3 * at + 1], rgb[3 * at + 2]);
    }
  } else if (mode == Mode::kOnWhite && header.channels % 2 == 0) {
    const int64_t pixels = part.height * part.width;
    const auto with_alpha = temporary(pixels * pixel_bytes(header, Pixels::kAsStored));
    read_part(*this, header, Pixels::kAsStored, part, with_alpha.get());
    lay_over_white(header, with_alpha.get(), pixels, stored);
  } else {
    constexpr std::array kByMode{Pixels::kRgb8, Pixels::kGray8, Pixels::kAsStored, Pixels::kIndices,
                                 Pixels::kRgb8};
    read_part(*this, header, kByMode[static_cast<size_t>(mode)], part, stored);
  }
  if (unturned) {
    turn_upright(to, stored, part.height, part.width, image.bytes() / (part.height * part.width),
                 header.orientation);
  }
}

}  // namespace od::codec
