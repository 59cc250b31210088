#include "codec/decode/formats.hpp"

#include <array>

#include "codec/decode/orientation.hpp"

namespace od::codec {
namespace {

using namespace std::string_view_literals;

struct Mark {
  size_t offset;
  std::string_view bytes, name;
  const Format* format = nullptr;
  std::string_view option = {};  // that builds it
};

#if OPDOCK_WEBP
constexpr const Format* kWebpIfBuilt = &kWebp;
#else
constexpr const Format* kWebpIfBuilt = nullptr;
#endif
#if OPDOCK_GIF
constexpr const Format* kGifIfBuilt = &kGif;
#else
constexpr const Format* kGifIfBuilt = nullptr;
#endif
#if OPDOCK_TIFF
constexpr const Format* kTiffIfBuilt = &kTiff;
#else
constexpr const Format* kTiffIfBuilt = nullptr;
#endif
#if OPDOCK_AVIF
constexpr const Format* kAvifIfBuilt = &kAvif;
#else
constexpr const Format* kAvifIfBuilt = nullptr;
#endif

constexpr std::array kMarks{Mark{0, "\xFF\xD8\xFF", "a JPEG", &kJpeg},
                            Mark{0, "\x89PNG\r\n\x1A\n", "a PNG", &kPng},
                            Mark{8, "WEBP", "a WebP", kWebpIfBuilt, "webp"},
                            Mark{0, "GIF8", "a GIF", kGifIfBuilt, "gif"},
                            Mark{0, "BM", "a BMP", &kBmp},
                            Mark{0, "II*\0"sv, "a TIFF", kTiffIfBuilt, "tiff"},
                            Mark{0, "MM\0*"sv, "a TIFF", kTiffIfBuilt, "tiff"},
                            Mark{0, "II+\0"sv, "a TIFF", kTiffIfBuilt, "tiff"},
                            Mark{0, "MM\0+"sv, "a TIFF", kTiffIfBuilt, "tiff"},
                            Mark{4, "ftypavi", "an AVIF", kAvifIfBuilt, "avif"},
                            Mark{4, "ftyphe", "a HEIC"},
                            Mark{4, "ftypmif1", "an AVIF or HEIC", kAvifIfBuilt, "avif"},
                            Mark{0, "\xFF\x0A", "a JPEG XL"},
                            Mark{4, "JXL ", "a JPEG XL"},
                            Mark{4, "jP  ", "a JPEG 2000"},
                            Mark{0, "%PDF", "a PDF"},
                            Mark{0, "<", "an HTML, SVG or XML"}};

}  // namespace

const Format& format_of(Bytes file) {
  constexpr std::string_view kExpected = "JPEG, PNG, WebP, GIF, BMP, TIFF or AVIF";
  const std::string_view data = as_text(file);
  if (data.empty()) fail(OD_ERROR_DATA, "input 'data' is empty; expected ", kExpected);
  for (const Mark& mark : kMarks) {
    if (data.size() < mark.offset || !data.substr(mark.offset).starts_with(mark.bytes)) continue;
    if (mark.format != nullptr) return *mark.format;
    fail(OD_ERROR_DATA, "input 'data' is ", mark.name, " file",
         mark.option.empty()
             ? text("; expected ", kExpected)
             : text(", but this opdock was built without -D", mark.option, "=enabled"));
  }
  fail(OD_ERROR_DATA, "input 'data' (", data.size(), " bytes) is not a ", kExpected, " file");
}

}  // namespace od::codec
