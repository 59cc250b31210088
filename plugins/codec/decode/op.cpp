#include "codec/decode/orientation.hpp"
#include "codec/ops.hpp"
#include "common/luma.hpp"

namespace od::codec {
namespace {

using namespace std::string_view_literals;

// In the order of the attribute's choices.
enum class Mode : uint8_t { kRgb, kGray, kUnchanged };

// Names what the data is instead, where its first bytes tell.
[[noreturn]] void refuse_format(std::string_view data) {
  struct Mark {
    size_t offset;
    std::string_view bytes, name;
  };
  constexpr std::array<Mark, 8> kOthers{{{0, "GIF8", "a GIF"},
                                         {0, "BM", "a BMP"},
                                         {0, "II*\0"sv, "a TIFF"},
                                         {0, "MM\0*"sv, "a TIFF"},
                                         {8, "WEBP", "a WebP"},
                                         {4, "ftyphei", "a HEIC"},
                                         {4, "ftypavif", "an AVIF"},
                                         {0, "%PDF", "a PDF"}}};
  if (data.empty()) fail(OD_ERROR_DATA, "input 'data' is empty; expected a JPEG or PNG file");
  for (const Mark& mark : kOthers) {
    if (data.size() < mark.offset || !data.substr(mark.offset).starts_with(mark.bytes)) continue;
    fail(OD_ERROR_DATA, "input 'data' is ", mark.name, " file; expected JPEG or PNG");
  }
  fail(OD_ERROR_DATA, "input 'data' (", data.size(), " bytes) is not a JPEG or PNG file");
}

struct File {
  explicit File(In<uint8_t> data) : bytes(data.data(), static_cast<size_t>(data.size())) {
    if (data.rank() != 1) {
      fail(OD_ERROR_VALUE, "input 'data' has shape ", shape_text(data.shape()),
           "; expected a file's bytes, with one axis");
    }
    const bool is_jpeg = as_text(bytes).starts_with("\xFF\xD8\xFF");
    if (!is_jpeg && !as_text(bytes).starts_with("\x89PNG\r\n\x1A\n")) refuse_format(as_text(bytes));
    format = is_jpeg ? &kJpeg : &kPng;
  }

  Bytes bytes;
  const Format* format;
};

Shape decoded_shape(In<uint8_t> data, Mode mode, bool orient, bool /*exact*/, int64_t max_pixels) {
  const File file(data);
  Header header = file.format->read_header(file.bytes, orient);
  if (header.height * header.width > max_pixels) {
    fail(OD_ERROR_DATA, "the image is ", header.height, "x", header.width, ", over the limit of ",
         max_pixels, " pixels; raise attribute 'max_pixels' to decode it");
  }
  if (swaps_axes(header.orientation)) std::swap(header.height, header.width);
  if (mode != Mode::kUnchanged) {
    return {dtype_of<uint8_t>(), {header.height, header.width, mode == Mode::kRgb ? 3 : 1}};
  }
  return {header.sample_bytes == 2 ? dtype_of<uint16_t>() : dtype_of<uint8_t>(),
          {header.height, header.width, header.channels}};
}

void decode_cpu(Call call, In<uint8_t> data, Output image, Mode mode, bool orient) {
  const File file(data);
  const Header header = file.format->read_header(file.bytes, orient);
  const int64_t pixels = header.height * header.width;
  const int64_t pixel_bytes = image.shape(2) * image.item_size();
  if (pixels * pixel_bytes != image.bytes()) {
    fail(OD_ERROR_DATA, "input 'data' changed while it was being decoded");
  }
  const bool turns = header.orientation != 1;
  uint8_t* stored = turns ? call.scratch<uint8_t>(image.bytes()) : image.data<uint8_t>();
  if (mode == Mode::kGray && header.has_colour) {
    auto* rgb = call.scratch<uint8_t>(3 * pixels);
    file.format->decode(file.bytes, Pixels::kRgb8, rgb);
    for (int64_t at = 0; at < pixels; ++at) {
      stored[at] = luma(kPillowLuma, rgb[3 * at], rgb[3 * at + 1], rgb[3 * at + 2]);
    }
  } else {
    constexpr std::array kByMode{Pixels::kRgb8, Pixels::kGray8, Pixels::kAsStored};
    file.format->decode(file.bytes, kByMode[static_cast<size_t>(mode)], stored);
  }
  if (turns) {
    turn_upright(image.data<uint8_t>(), stored, header.height, header.width, pixel_bytes,
                 header.orientation);
  }
}

}  // namespace

Op decode_op() {
  return op("decode",
            "Decodes a JPEG or PNG file to an HWC image, with the pixels that Pillow gives.")
      .input("data", {.doc = "The file's bytes.",
                      .dtypes = OD_UINT8,
                      .flags = OD_ARG_HOST | OD_ARG_SETS_SHAPE})
      .output("image")
      .attr("mode", "rgb",
            {.doc = "rgb drops alpha and takes the high byte of 16 bits; gray is rgb with Pillow's "
                    "weights; unchanged keeps the channels, alpha and 16 bits.",
             .choices = {"rgb", "gray", "unchanged"}})
      .attr("orient", true, {.doc = "Turns the image upright by its EXIF or XMP orientation."})
      .attr("exact", true, {.doc = "With false, a faster decoder may give slightly other pixels."})
      .attr("max_pixels", int64_t{1} << 28,
            {.doc = "Larger images are refused.", .range = {{1, 0x1p48}}})
      .shapes<decoded_shape>()
      // A gray PNG of two pixels.
      .example(
          "uint8[68]=137,80,78,71,13,10,26,10,0,0,0,13,73,72,68,82,0,0,0,2,0,0,0,"
          "1,8,0,0,0,0,209,73,32,86,0,0,0,11,73,68,65,84,120,218,99,16,248,"
          "0,0,1,19,1,1,230,255,17,27,0,0,0,0,73,69,78,68,174,66,96,130")
      .cpu<decode_cpu>();
}

}  // namespace od::codec
