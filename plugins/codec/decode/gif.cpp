// The first frame of a GIF, on its canvas.
#include <gif_lib.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "codec/decode/rows.hpp"

namespace od::codec {
namespace {

class Gif {
 public:
  // Reads up to the frame's pixels.
  explicit Gif(Bytes file) : rest_(file) {
    int error = 0;
    gif_.reset(DGifOpen(this, read, &error));
    if (!gif_) refuse(error);
    for (GifRecordType type{}; type != IMAGE_DESC_RECORD_TYPE;) {
      check(DGifGetRecordType(gif_.get(), &type));
      if (type == TERMINATE_RECORD_TYPE) refuse(D_GIF_ERR_NO_IMAG_DSCR);
      if (type == EXTENSION_RECORD_TYPE) read_extension();
    }
    check(DGifGetImageDesc(gif_.get()));
    const GifImageDesc& frame = gif_->Image;
    if (frame.Width <= 0 || frame.Height <= 0) refuse(D_GIF_ERR_IMAGE_DEFECT);
    header.width = std::max(gif_->SWidth, frame.Left + frame.Width);
    header.height = std::max(gif_->SHeight, frame.Top + frame.Height);
    read_palette(frame.ColorMap != nullptr ? frame.ColorMap : gif_->SColorMap);
  }
  Gif(const Gif&) = delete;
  Gif& operator=(const Gif&) = delete;
  ~Gif() = default;

  // Around the frame is the transparent index, or else 0.
  void decode(Pixels pixels, uint8_t* to) {
    struct Pass {
      int first, step;
    };
    constexpr std::array<Pass, 5> kPasses{{{0, 1}, {0, 8}, {4, 8}, {2, 4}, {1, 2}}};
    const GifImageDesc& frame = gif_->Image;
    const RowWriter writer(header, pixels, to, palette_);
    std::vector<uint8_t> row(header.width, std::max(transparent_, 0));
    for (int64_t y = 0; y < header.height; ++y) {
      if (y < frame.Top || y >= frame.Top + frame.Height) writer.write(y, row.data());
    }
    const std::span passes(kPasses);
    for (const auto [first, step] : frame.Interlace ? passes.subspan(1) : passes.first(1)) {
      for (int y = first; y < frame.Height; y += step) {
        check(DGifGetLine(gif_.get(), &row[frame.Left], frame.Width));
        writer.write(frame.Top + y, row.data());
      }
    }
  }

  Header header;

 private:
  static int read(GifFileType* gif, GifByteType* to, int wanted) {
    Bytes& rest = static_cast<Gif*>(gif->UserData)->rest_;
    const size_t count = std::min<size_t>(wanted, rest.size());
    std::copy_n(rest.begin(), count, to);
    rest = rest.subspan(count);
    return static_cast<int>(count);
  }

  [[noreturn]] void refuse(int error) const {
    if (error == D_GIF_ERR_NOT_ENOUGH_MEM) throw std::bad_alloc();
    const char* why = rest_.empty() ? "the file is truncated" : GifErrorString(error);
    fail(OD_ERROR_DATA, "cannot decode the GIF: ", why != nullptr ? why : "it is damaged");
  }

  void check(int status) const {
    if (status == GIF_ERROR) refuse(gif_->Error);
  }

  void read_extension() {
    int code = 0;
    GifByteType* block = nullptr;
    check(DGifGetExtension(gif_.get(), &code, &block));
    if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr && block[0] >= 4 && (block[1] & 1) != 0)
      transparent_ = block[4];
    while (block != nullptr) check(DGifGetExtensionNext(gif_.get(), &block));
  }

  void read_palette(const ColorMapObject* map) {
    const int count = map != nullptr ? map->ColorCount : 0;
    for (int at = 0; at < count; ++at)
      palette_[at] = {map->Colors[at].Red, map->Colors[at].Green, map->Colors[at].Blue, 255};
    const bool is_gray = palette_.is_ramp(count);
    for (int at = count; is_gray && at < 256; ++at) std::fill_n(palette_[at].begin(), 3, at);
    if (transparent_ >= 0) palette_[transparent_][3] = 0;
    header.has_palette = true;
    header.has_colour = !is_gray || transparent_ >= 0;
    header.channels = transparent_ >= 0 ? 4 : (is_gray ? 1 : 3);
  }

  struct Close {
    void operator()(GifFileType* gif) const { DGifCloseFile(gif, nullptr); }
  };

  Bytes rest_;
  std::unique_ptr<GifFileType, Close> gif_;
  int transparent_ = -1;
  Palette palette_;
};

Header read_header(Bytes file, bool /*wants_orientation*/) { return Gif(file).header; }

void decode(Bytes file, Pixels pixels, uint8_t* to) { Gif(file).decode(pixels, to); }

}  // namespace

constinit const Format kGif{"a GIF", read_header, decode};

}  // namespace od::codec
