#include "codec/encode/formats.hpp"
#include "codec/ops.hpp"

namespace od::codec {
namespace {

// In the order of the attribute's choices.
enum class FileFormat : uint8_t { kPng, kJpeg, kWebp };

void check_lossless(FileFormat format, int /*quality*/, bool is_lossless) {
  if (is_lossless && format == FileFormat::kJpeg)
    fail(OD_ERROR_VALUE, "a JPEG cannot be lossless; give format=png or format=webp");
}

void check_image(Input x, FileFormat format) {
  const bool is_png = format == FileFormat::kPng;
  const bool is_jpeg = format == FileFormat::kJpeg;
  const char* name = std::array{"PNG", "JPEG", "WebP"}[static_cast<size_t>(format)];
  if (format == FileFormat::kWebp && OPDOCK_WEBP == 0)
    fail(OD_ERROR_UNSUPPORTED, "this opdock was built without -Dwebp=enabled");
  const auto shape = [&] { return text(" (shape ", shape_text(x.shape()), ")"); };
  if (x.rank() != 2 && x.rank() != 3) {
    fail(OD_ERROR_VALUE, "input 'x' has rank ", x.rank(), shape(),
         "; expected one image, HW or HWC");
  }
  const od_dtypes dtypes = is_png ? OD_UINT8 | OD_UINT16 : OD_UINT8;
  if ((bit_of(x.dtype()) & dtypes) == 0) {
    fail(OD_ERROR_TYPE, "input 'x' has dtype ", name_of(x.dtype()), "; ", name, " takes ",
         names_of(dtypes), ", which core.cast can make");
  }
  const int64_t channels = x.rank() == 2 ? 1 : x.shape(2);
  if (channels < 1 || channels > 4 || (is_jpeg && channels % 2 == 0)) {
    fail(OD_ERROR_VALUE, "input 'x' has ", channels, " channels", shape(), "; ", name, " takes ",
         is_jpeg ? "1 or 3" : "1 to 4");
  }
  const int64_t longest = is_png ? INT32_MAX : (is_jpeg ? 65500 : 16383);
  if (x.size() == 0 || x.shape(0) > longest || x.shape(1) > longest) {
    fail(OD_ERROR_VALUE, "input 'x' is too ", x.size() == 0 ? "small" : "large", shape(), "; a ",
         name, "'s sides are 1 to ", longest);
  }
}

void encode_cpu(Call call, Input x, FileFormat format, int quality,
                [[maybe_unused]] bool is_lossless) {
  const Raster image{x.data<uint8_t>(), x.shape(0), x.shape(1),
                     x.rank() == 2 ? 1 : static_cast<int>(x.shape(2)),
                     static_cast<int>(x.item_size())};
  std::vector<uint8_t> file;
  if (format == FileFormat::kPng) file = encode_png(image);
  if (format == FileFormat::kJpeg) file = encode_jpeg(image, quality);
#if OPDOCK_WEBP
  if (format == FileFormat::kWebp) file = encode_webp(image, quality, is_lossless);
#endif
  const Output data = call.allocate_output(0, {dtype_of<uint8_t>(), {std::ssize(file)}});
  std::ranges::copy(file, data.data<uint8_t>());
}

}  // namespace

Op encode_op() {
  return op("encode", "Encodes an image as a PNG, JPEG or WebP file.")
      .version(2)
      .input(
          "x",
          {.doc =
               "HW or HWC. uint8 with 1 to 4 channels; for PNG also uint16, and for JPEG 1 or 3."})
      .output("data", {.doc = "The file's bytes.", .dtypes = OD_UINT8, .flags = OD_ARG_HOST})
      .attr("format", "png", {.choices = {"png", "jpeg", "webp"}})
      .attr("quality", 90, {.doc = "For JPEG and WebP; PNG is lossless.", .range = {{1, 100}}})
      .attr("lossless", false, {.doc = "For WebP. The quality is then the effort."})
      .prepare<check_lossless>()
      .shapes<check_image>()
      .example("uint8[48,64,3]")
      .example("uint8[37,53]", "format=jpeg quality=75")
      .cpu<encode_cpu>({.dtypes = OD_UINT8 | OD_UINT16});
}

}  // namespace od::codec
