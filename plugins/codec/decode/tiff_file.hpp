// libtiff over a file's bytes, with its errors thrown and nothing printed.
#pragma once

#include <tiffio.h>

#include <memory>
#include <string>
#include <vector>

#include "codec/decode/formats.hpp"

namespace od::codec {

class TiffFile {
 public:
  explicit TiffFile(Bytes file);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  ~TiffFile() = default;

  [[nodiscard]] TIFF* get() const { return tiff_.get(); }

  // Of the first page.
  template <class Number>
  [[nodiscard]] Number tag(uint32_t name, Number absent = 0) const {
    Number value{};
    return TIFFGetFieldDefaulted(get(), name, &value) != 0 ? value : absent;
  }

  // Its samples, uncompressed and in this machine's byte order: for each plane, rows of that pitch.
  [[nodiscard]] std::vector<uint8_t> read_planes(int64_t planes, int64_t pitch) const;

  // For what libtiff has said, if nothing else is given.
  [[noreturn]] void refuse(std::string_view why = {}) const;

 private:
  static tmsize_t read(thandle_t self, void* to, tmsize_t wanted);
  static toff_t seek(thandle_t self, toff_t offset, int from);
  static int note_error(TIFF* tiff, void* self, const char* module, const char* format,
                        va_list values);

  Bytes file_;
  toff_t position_ = 0;
  std::array<char, 256> error_{};
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace od::codec
