// What the samples of a TIFF's first page mean.
#include <algorithm>
#include <cstring>

#include "codec/decode/rows.hpp"
#include "codec/decode/tiff_file.hpp"

namespace od::codec {
namespace {

class Page {
 public:
  explicit Page(Bytes file)
      : file_(file),
        bits_(file_.tag<uint16_t>(TIFFTAG_BITSPERSAMPLE)),
        samples_(file_.tag<uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
        colours_(file_.tag<uint16_t>(TIFFTAG_PHOTOMETRIC)),
        number_(file_.tag<uint16_t>(TIFFTAG_SAMPLEFORMAT)),
        is_planar_(file_.tag<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) {
    header.width = file_.tag<uint32_t>(TIFFTAG_IMAGEWIDTH);
    header.height = file_.tag<uint32_t>(TIFFTAG_IMAGELENGTH);
    if (header.width == 0 || header.height == 0) file_.refuse("it has no pixels");
    if (colours_ == PHOTOMETRIC_YCBCR && !is_planar_ &&
        file_.tag<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG) {
      TIFFSetField(file_.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
      colours_ = PHOTOMETRIC_RGB;
    }
    const bool is_gray = colours_ <= PHOTOMETRIC_MINISBLACK,
               is_indexed = colours_ == PHOTOMETRIC_PALETTE;
    inks_ = is_gray || is_indexed ? 1 : (colours_ == PHOTOMETRIC_SEPARATED ? 4 : 3);
    check_kind();
    const bool has_alpha = samples_ > inks_ && colours_ != PHOTOMETRIC_SEPARATED;
    header.has_colour = !is_gray;
    header.channels = (is_gray ? 1 : 3) + (has_alpha ? 1 : 0);
    header.has_palette = (is_indexed || bits_ == 1) && !has_alpha;
    header.is_float = number_ == SAMPLEFORMAT_IEEEFP;
    header.sample_bytes = number_ == SAMPLEFORMAT_INT && bits_ == 16 ? 4 : std::max(bits_ / 8, 1);
    uint16_t count = 0, *extras = nullptr;
    is_premultiplied_ = has_alpha &&
                        TIFFGetField(file_.get(), TIFFTAG_EXTRASAMPLES, &count, &extras) != 0 &&
                        count > 0 && extras[0] == EXTRASAMPLE_ASSOCALPHA;
    if (is_indexed) read_palette();
    if (is_gray) palette_[1] = {255, 255, 255, 255};
  }

  [[nodiscard]] int orientation() const {
    return std::clamp<int>(file_.tag<uint16_t>(TIFFTAG_ORIENTATION), 1, 8);
  }

  void decode(Pixels pixels, uint8_t* to) const {
    const RowWriter writer(header, pixels, to, palette_);
    std::vector<uint8_t> row(header.width * pixel_bytes(header, Pixels::kAsStored));
    if (colours_ == PHOTOMETRIC_YCBCR) return decode_by_library(writer, row);
    const int64_t pitch = (header.width * (is_planar_ ? 1 : samples_) * bits_ + 7) / 8;
    const std::vector<uint8_t> planes = file_.read_planes(is_planar_ ? samples_ : 1, pitch);
    const bool is_as_stored = (colours_ == PHOTOMETRIC_MINISBLACK || colours_ == PHOTOMETRIC_RGB) &&
                              !is_planar_ && !is_premultiplied_ && samples_ == header.channels &&
                              bits_ == 8 * header.sample_bytes;
    for (int64_t y = 0; y < header.height; ++y) {
      if (!is_as_stored) convert(&planes[y * pitch], header.height * pitch, row.data());
      writer.write(y, is_as_stored ? &planes[y * pitch] : row.data());
    }
  }

  Header header;

 private:
  // The kinds that Pillow reads too.
  void check_kind() const {
    if (colours_ > PHOTOMETRIC_YCBCR || colours_ == PHOTOMETRIC_MASK)
      file_.refuse(text("its colours are of kind ", colours_,
                        "; expected gray, RGB, a palette, CMYK or YCbCr"));
    const bool is_lone = samples_ == 1 && inks_ == 1, is_gray = colours_ <= PHOTOMETRIC_MINISBLACK;
    const bool is_unsigned = number_ == SAMPLEFORMAT_UINT || number_ == SAMPLEFORMAT_VOID;
    const bool is_wide =
        is_lone && colours_ == PHOTOMETRIC_MINISBLACK &&
        (bits_ == 32 ? number_ <= SAMPLEFORMAT_IEEEFP : bits_ == 16 && number_ == SAMPLEFORMAT_INT);
    const bool is_narrow = bits_ == 8 || (is_lone && (bits_ == 1 || bits_ == 2 || bits_ == 4)) ||
                           (bits_ == 16 && (is_gray || colours_ == PHOTOMETRIC_RGB));
    if ((is_wide || (is_unsigned && is_narrow)) && samples_ >= inks_ &&
        samples_ <= (inks_ == 1 ? 2 : 6))
      return;
    file_.refuse(text("a pixel has ", samples_, " samples of ", bits_, " bits",
                      number_ == SAMPLEFORMAT_IEEEFP ? ", as floats" : "",
                      ", which is no usual kind of image"));
  }

  void read_palette() {
    uint16_t *red = nullptr, *green = nullptr, *blue = nullptr;
    if (TIFFGetField(file_.get(), TIFFTAG_COLORMAP, &red, &green, &blue) == 0)
      file_.refuse("its palette is missing");
    for (int at = 0; at < 1 << bits_; ++at) {
      int channel = 0;
      for (const uint16_t* levels : {red, green, blue}) palette_[at][channel++] = levels[at] >> 8;
    }
  }

  using Pixel = std::array<uint32_t, 6>;

  [[nodiscard]] uint32_t sample_at(const uint8_t* row, int64_t index) const {
    if (bits_ <= 8) return packed_at(row, index, bits_);
    uint32_t wide = 0;
    uint16_t narrow = 0;
    std::memcpy(bits_ == 32 ? static_cast<void*>(&wide) : &narrow, row + index * bits_ / 8,
                bits_ / 8);
    if (bits_ == 32) return wide;
    return number_ == SAMPLEFORMAT_INT ? static_cast<uint32_t>(static_cast<int16_t>(narrow))
                                       : narrow;
  }

  [[nodiscard]] Pixel meaning_of(Pixel own) const {
    const uint64_t most = (uint64_t{1} << bits_) - 1;
    if (colours_ == PHOTOMETRIC_MINISWHITE) own[0] = most - own[0];
    if (header.has_palette) return own;
    if (bits_ < 8) own[0] *= 255 / most;
    if (colours_ == PHOTOMETRIC_PALETTE)
      return {palette_[own[0]][0], palette_[own[0]][1], palette_[own[0]][2], own[1]};
    for (int at = 0; colours_ == PHOTOMETRIC_SEPARATED && at < 3; ++at)
      own[at] = colour_of_ink(static_cast<int>(own[at]), static_cast<int>(own[3]));
    for (int at = 0; is_premultiplied_ && at < inks_; ++at)
      own[at] = own[inks_] == 0 ? 0 : std::min(own[at] * most / own[inks_], most);
    return own;
  }

  void convert(const uint8_t* from, int64_t plane_bytes, uint8_t* to) const {
    for (int64_t x = 0; x < header.width; ++x) {
      Pixel own{};
      for (int at = 0; at < samples_; ++at)
        own[at] =
            is_planar_ ? sample_at(from + at * plane_bytes, x) : sample_at(from, x * samples_ + at);
      own = meaning_of(own);
      for (const uint32_t value : std::span(own).first(header.has_palette ? 1 : header.channels)) {
        const auto narrow = static_cast<uint16_t>(value);
        if (header.sample_bytes == 1) *to = static_cast<uint8_t>(value);
        if (header.sample_bytes == 2) std::memcpy(to, &narrow, 2);
        if (header.sample_bytes == 4) std::memcpy(to, &value, 4);
        to += header.sample_bytes;
      }
    }
  }

  // It would turn the image, unless it is asked for the file's own orientation.
  void decode_by_library(const RowWriter& writer, std::vector<uint8_t>& row) const {
    std::vector<uint32_t> all(header.height * header.width);
    if (TIFFReadRGBAImageOriented(file_.get(), header.width, header.height, all.data(),
                                  orientation(), 1) == 0)
      file_.refuse();
    for (int64_t y = 0; y < header.height; ++y) {
      for (size_t at = 0; at < row.size(); ++at)
        row[at] = all[y * header.width + at / header.channels] >> 8 * (at % header.channels);
      writer.write(y, row.data());
    }
  }

  TiffFile file_;
  int bits_, samples_, colours_, number_;
  int inks_;  // the samples before any alpha
  bool is_planar_, is_premultiplied_;
  Palette palette_;
};

Header read_header(Bytes file, bool wants_orientation) {
  Page page(file);
  if (wants_orientation) page.header.orientation = page.orientation();
  return page.header;
}

void decode(Bytes file, Pixels pixels, uint8_t* to) { Page(file).decode(pixels, to); }

}  // namespace

constinit const Format kTiff{"a TIFF", read_header, decode};

}  // namespace od::codec
