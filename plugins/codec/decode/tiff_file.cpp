#include "codec/decode/tiff_file.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>

namespace od::codec {

tmsize_t TiffFile::read(thandle_t self, void* to, tmsize_t wanted) {
  auto& own = *static_cast<TiffFile*>(self);
  const Bytes rest = own.file_.subspan(std::min<toff_t>(own.position_, own.file_.size()));
  const tmsize_t count = std::min(wanted, std::ssize(rest));
  std::copy_n(rest.begin(), count, static_cast<uint8_t*>(to));
  own.position_ += count;
  return count;
}

toff_t TiffFile::seek(thandle_t self, toff_t offset, int from) {
  auto& own = *static_cast<TiffFile*>(self);
  const toff_t start = from == SEEK_CUR ? own.position_ : (from == SEEK_END ? own.file_.size() : 0);
  return own.position_ = start + offset;
}

int TiffFile::note_error(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format,
                         va_list values) {
  auto& error = static_cast<TiffFile*>(self)->error_;
  (void)std::vsnprintf(error.data(), error.size(), format, values);
  return 1;
}

TiffFile::TiffFile(Bytes file) : file_(file) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(
      options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  // The tables of strips are read only with the pixels, and a lone strip is not cut up.
  tiff_.reset(TIFFClientOpenExt(
      "the file", "rmcO", this, read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return 0; },
      seek, [](thandle_t) { return 0; },
      [](thandle_t self) -> toff_t { return static_cast<TiffFile*>(self)->file_.size(); }, nullptr,
      nullptr, options.get()));
  if (!tiff_) refuse();
}

void TiffFile::refuse(std::string_view why) const {
  const std::string_view said = error_[0] != '\0' ? error_.data() : "it is damaged";
  fail(OD_ERROR_DATA, "cannot decode the TIFF: ", why.empty() ? said : why);
}

std::vector<uint8_t> TiffFile::read_planes(int64_t planes, int64_t pitch) const {
  const int64_t width = tag<uint32_t>(TIFFTAG_IMAGEWIDTH),
                height = tag<uint32_t>(TIFFTAG_IMAGELENGTH);
  const bool is_tiled = TIFFIsTiled(get()) != 0;
  const int64_t across = is_tiled ? tag<uint32_t>(TIFFTAG_TILEWIDTH) : width;
  const int64_t down = is_tiled ? tag<uint32_t>(TIFFTAG_TILELENGTH)
                                : std::min<int64_t>(tag<uint32_t>(TIFFTAG_ROWSPERSTRIP), height);
  const int64_t piece_pitch = is_tiled ? TIFFTileRowSize(get()) : TIFFScanlineSize(get());
  constexpr int64_t kAnyTileBytes = 64 << 20;
  if (across <= 0 || down <= 0 || piece_pitch <= 0 || (!is_tiled && piece_pitch != pitch) ||
      piece_pitch > std::max(kAnyTileBytes, 4 * height * pitch) / down) {
    refuse("its strips or tiles do not suit its size");
  }
  std::vector<uint8_t> all(planes * height * pitch), tile(is_tiled ? down * piece_pitch : 0);
  uint32_t number = 0;
  for (uint8_t* plane = all.data(); plane < all.data() + all.size(); plane += height * pitch) {
    for (int64_t top = 0; top < height; top += down) {
      const int64_t rows = std::min(down, height - top);
      if (!is_tiled &&
          TIFFReadEncodedStrip(get(), number++, plane + top * pitch, rows * pitch) != rows * pitch)
        refuse();
      for (int64_t left = 0, at = 0; is_tiled && left < width; left += across, at += piece_pitch) {
        if (at >= pitch || TIFFReadEncodedTile(get(), number++, tile.data(), std::ssize(tile)) < 0)
          refuse();
        for (int64_t y = 0; y < rows; ++y)
          std::memcpy(plane + (top + y) * pitch + at, &tile[y * piece_pitch],
                      std::min(piece_pitch, pitch - at));
      }
    }
  }
  return all;
}

}  // namespace od::codec
