#include "codec/decode/batch.hpp"
#include "codec/decode/file.hpp"
#include "codec/ops.hpp"

namespace od::codec {
namespace {

// Gray, of two pixels.
constexpr const char* kPngExample =
    "uint8[68]=137,80,78,71,13,10,26,10,0,0,0,13,73,72,68,82,0,0,0,2,0,0,0,1,8,0,0,0,0,209,73,32,"
    "86,0,0,0,11,73,68,65,84,120,218,99,16,248,0,0,1,19,1,1,230,255,17,27,0,0,0,0,73,69,78,68,174,"
    "66,96,130";

// Gray, of 64x67 pixels.
constexpr const char* kJpegExample =
    "uint8[226]=255,216,255,224,0,16,74,70,73,70,0,1,1,0,0,1,0,1,0,0,255,219,0,67,0,8,8,8,8,8,8,8,"
    "8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,8,"
    "8,8,8,8,8,8,8,8,8,8,8,255,192,0,11,8,0,64,0,67,1,1,17,0,255,196,0,22,0,1,1,1,0,0,0,0,0,0,0,0,"
    "0,0,0,0,0,5,6,0,255,196,0,20,16,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,255,218,0,8,1,1,0,0,63,0,"
    "196,8,39,200,16,79,144,32,201,242,4,19,228,8,39,200,49,4,249,2,9,242,4,19,236,64,130,124,129,"
    "4,249,2,12,159,32,65,62,64,130,124,131,16,79,144,32,159,32,65,62,196,8,39,200,16,79,144,32,"
    "201,242,4,19,228,8,39,200,63,255,217";

Shape decoded_shape(In<uint8_t> data, Input box, Mode mode, bool orient, bool /*exact*/,
                    int64_t max_pixels) {
  const Header header = File(data).peek(orient);
  if (header.height > max_pixels / header.width) {
    fail(OD_ERROR_DATA, "the image is ", header.height, "x", header.width, ", over the limit of ",
         max_pixels, " pixels; raise attribute 'max_pixels' to decode it");
  }
  if (header.lacks_data) {
    fail(OD_ERROR_DATA, "the file is truncated: it is too short for its ", header.height, "x",
         header.width, " pixels");
  }
  return shape_of(header, stored_part(header, box), mode);
}

void decode_cpu(In<uint8_t> data, Input box, Output image, Mode mode, bool orient) {
  File(data).decode(mode, orient, box, image, image.data<uint8_t>());
}

}  // namespace

Op decode_op() {
  Op decode =
      op("decode", "Decodes a JPEG, PNG, WebP, GIF, BMP, TIFF or AVIF file, with Pillow's pixels.")
          .input("data", {.doc = "The file's bytes.",
                          .dtypes = OD_UINT8,
                          .flags = OD_ARG_HOST | OD_ARG_SETS_SHAPE})
          .input("box",
                 {.doc = "Top, left, height and width in the upright image: only that part "
                         "is decoded.",
                  .dtypes = kBoxDtypes,
                  .flags = OD_ARG_HOST | OD_ARG_OPTIONAL | OD_ARG_SETS_SHAPE | OD_ARG_CROPS_OUTPUT})
          .output("image")
          .attr("mode", "rgb",
                {.doc = "rgb drops alpha and takes the high byte of 16 bits; gray is rgb with "
                        "Pillow's weights; unchanged keeps the channels, alpha and 16 bits; "
                        "indices gives those of a palette, or the gray values, as HW; "
                        "on_white is rgb, but with what is transparent laid over white.",
                 .choices = {"rgb", "gray", "unchanged", "indices", "on_white"}})
          .attr("orient", true, {.doc = "Turns the image upright by its EXIF or XMP orientation."})
          .attr(
              "exact", true,
              {.doc = "False would allow a faster decoder with other pixels, but none is faster."})
          .attr("max_pixels", int64_t{1} << 28,
                {.doc = "Larger images are refused.", .range = {{1, 0x1p48}}})
          .shapes<decoded_shape>()
          .example(kPngExample)
          .example(kJpegExample)
          .cpu<decode_cpu>();
  [[maybe_unused]] constexpr uint64_t kTraits = OD_KERNEL_BATCH | OD_KERNEL_FINISHES_OTHERS;
#if OPDOCK_CUDA
  decode.cuda<decode_batch>({.traits = kTraits});
#endif
#if OPDOCK_VULKAN
  decode.vulkan<decode_batch>({.traits = kTraits});
#endif
  return decode;
}

}  // namespace od::codec
