// Windows and OS/2 bitmaps, for which there is no usual library.
#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "codec/decode/rows.hpp"

namespace od::codec {
namespace {

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(OD_ERROR_DATA, "cannot decode the BMP: ", parts...);
}

class Bitmap {
 public:
  explicit Bitmap(Bytes file) : file_(file) {
    const int64_t size = number(14, 4);
    if (size != 12 && (size < 40 || size > 124)) refuse("its header has ", size, " bytes");
    const bool is_old = size == 12;
    header.width = is_old ? number(18, 2) : static_cast<int32_t>(number(18, 4));
    const int64_t height = is_old ? number(20, 2) : static_cast<int32_t>(number(22, 4));
    header.height = std::abs(height);
    is_top_down_ = height < 0;
    if (header.width <= 0 || height == 0) refuse("it has no pixels");
    bits_ = static_cast<int>(number(is_old ? 24 : 28, 2));
    if (bits_ != 24 && (!std::has_single_bit<unsigned>(bits_) || bits_ > 32))
      refuse("it has ", bits_, " bits for a pixel");
    const int64_t compression = is_old ? 0 : number(30, 4);
    has_runs_ = (compression == 1 && bits_ == 8) || (compression == 2 && bits_ == 4);
    if (compression != 0 && !has_runs_ && (compression != 3 || bits_ < 16))
      refuse("its compression is of kind ", compression);
    int64_t end = 14 + size;
    if (bits_ <= 8) {
      end = read_palette(end, is_old ? 0 : number(46, 4), is_old ? 3 : 4);
    } else {
      read_masks(compression == 3, size);
    }
    start_ = number(10, 4) > 14 + size ? number(10, 4) : end;
  }

  void decode(Pixels pixels, uint8_t* to) const {
    const RowWriter writer(header, pixels, to, palette_);
    std::vector<uint8_t> row(header.width * header.channels);
    const auto finish = [&](int64_t y) {
      writer.write(is_top_down_ ? y : header.height - 1 - y, row.data());
    };
    if (has_runs_) return read_runs(row, finish);
    const int64_t used = (header.width * bits_ + 7) / 8, pitch = (used + 3) / 4 * 4;
    for (int64_t y = 0; y < header.height; ++y) {
      read_row(bytes_at(start_ + y * pitch, used), row.data());
      finish(y);
    }
  }

  Header header;

 private:
  [[nodiscard]] const uint8_t* bytes_at(int64_t offset, int64_t count) const {
    if (offset + count > std::ssize(file_)) refuse("the file is truncated");
    return file_.data() + offset;
  }

  static uint32_t little_endian(const uint8_t* from, int bytes) {
    uint32_t value = 0;
    for (int at = 0; at < bytes; ++at) value |= uint32_t{from[at]} << 8 * at;
    return value;
  }

  [[nodiscard]] int64_t number(int64_t offset, int bytes) const {
    return little_endian(bytes_at(offset, bytes), bytes);
  }

  // Returns where it ends.
  int64_t read_palette(int64_t start, int64_t stated, int entry_bytes) {
    const int count = static_cast<int>(std::min<int64_t>(stated != 0 ? stated : 1 << bits_, 256));
    for (int at = 0; at < count; ++at) {
      const uint8_t* entry = bytes_at(start + int64_t{at} * entry_bytes, 3);
      std::reverse_copy(entry, entry + 3, palette_[at].begin());
    }
    const bool is_bilevel = count == 2 && palette_.is_ramp(1) &&
                            palette_[1] == std::array<uint8_t, 4>{255, 255, 255, 255};
    header.has_palette = true;
    header.has_colour = !is_bilevel && (count == 2 || !palette_.is_ramp(count));
    header.channels = header.has_colour ? 3 : 1;
    return start + (stated != 0 ? stated : count) * entry_bytes;
  }

  // Without masks, a fourth byte is no alpha.
  void read_masks(bool are_given, int64_t header_bytes) {
    masks_ = bits_ == 16 ? Masks{0x7C00, 0x3E0, 0x1F, 0} : Masks{0xFF0000, 0xFF00, 0xFF, 0};
    if (are_given && number(54, 4) == 0) masks_[3] = bits_ == 32 ? 0xFF000000 : 0;
    for (int at = 0; are_given && number(54, 4) != 0 && at < (header_bytes >= 56 ? 4 : 3); ++at)
      masks_[at] = number(54 + 4 * at, 4);
    if (std::count(masks_.begin(), masks_.begin() + 3, 0) != 0) refuse("a colour has no bits");
    header.has_colour = true;
    header.channels = bits_ == 32 && masks_[3] != 0 ? 4 : 3;
  }

  void read_row(const uint8_t* from, uint8_t* to) const {
    if (header.has_palette) {
      for (int64_t x = 0; x < header.width; ++x) to[x] = packed_at(from, x, bits_);
      return;
    }
    for (int channel = 0; channel < header.channels; ++channel) {
      const int shift = std::countr_zero(masks_[channel]), bytes = bits_ / 8;
      const uint64_t most = masks_[channel] >> shift;
      const bool is_byte = most == 255 && shift % 8 == 0 && shift < bits_;
      for (int64_t x = 0; x < header.width; ++x) {
        to[x * header.channels + channel] =
            is_byte ? from[x * bytes + shift / 8]
                    : (little_endian(from + x * bytes, bytes) >> shift & most) * 255 / most;
      }
    }
  }

  // Pairs of a count and an index. A count of 0 escapes: to end a row or the image, to move, or to
  // give that many indices. What no run covers is index 0.
  template <class Finish>
  void read_runs(std::vector<uint8_t>& row, const Finish& finish) const {
    int64_t at = start_, x = 0, y = 0;
    const auto go_down = [&](int64_t rows) {
      for (; rows > 0 && y < header.height; --rows) {
        finish(y++);
        std::ranges::fill(row, 0);
      }
    };
    while (y < header.height - 1 || (y < header.height && x < header.width)) {
      const uint8_t* pair = bytes_at(std::exchange(at, at + 2), 2);
      if (pair[0] == 0 && pair[1] < 2) {
        x = 0;
        go_down(pair[1] == 0 ? 1 : header.height);
      } else if (pair[0] == 0 && pair[1] == 2) {
        const uint8_t* move = bytes_at(std::exchange(at, at + 2), 2);
        x += move[0];
        go_down(move[1]);
      } else {
        const bool repeats = pair[0] != 0;
        const int count = pair[repeats ? 0 : 1], bytes = repeats ? 0 : (count * bits_ + 7) / 8;
        const uint8_t* indices = repeats ? pair + 1 : bytes_at(at, bytes);
        at += bytes + bytes % 2;
        for (int k = 0; k < count && x < header.width; ++k)
          row[x++] = packed_at(indices, repeats ? k % (8 / bits_) : k, bits_);
      }
    }
    go_down(1);
  }

  using Masks = std::array<uint32_t, 4>;

  Bytes file_;
  int bits_;
  bool is_top_down_, has_runs_;
  int64_t start_;
  Masks masks_{};
  Palette palette_;
};

Header read_header(Bytes file, bool /*wants_orientation*/) { return Bitmap(file).header; }

void decode(Bytes file, Pixels pixels, uint8_t* to) { Bitmap(file).decode(pixels, to); }

}  // namespace

constinit const Format kBmp{"a BMP", read_header, decode};

}  // namespace od::codec
