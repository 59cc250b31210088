#include "codec/decode/orientation.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "opdock/kit/shared.hpp"

namespace od::codec {
namespace {

using namespace std::string_view_literals;

// EXIF is a TIFF file, and the orientation a tag of its first directory.
class Exif {
 public:
  explicit Exif(std::string_view data) : tiff_(data) {
    while (tiff_.starts_with("Exif\0\0"sv)) tiff_.remove_prefix(6);
  }

  // 0 for a tag that holds no orientation.
  [[nodiscard]] std::optional<uint32_t> orientation() const {
    constexpr uint32_t kTag = 0x0112;
    constexpr size_t kEntryBytes = 12;
    // Of an item of each type; 0 for those that Pillow does not know.
    constexpr std::array<size_t, 17> kSizes{0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8};
    const bool has_order = tiff_.starts_with("MM") || tiff_.starts_with("II");
    if (!has_order || (read(2, 2) != 0x002A && read(2, 2) != 0x2A00)) return std::nullopt;
    const size_t directory = read(4, 4);
    std::optional<uint32_t> found;
    for (size_t index = 0; index < read(directory, 2); ++index) {
      const size_t entry = directory + 2 + index * kEntryBytes;
      if (entry + kEntryBytes > tiff_.size()) break;
      const size_t type = read(entry + 2, 2);
      const size_t bytes = read(entry + 4, 4) * (type < kSizes.size() ? kSizes[type] : 0);
      const size_t items = bytes > 4 ? read(entry + 8, 4) : entry + 8;
      if (items + bytes > tiff_.size()) break;
      if (read(entry, 2) != kTag || bytes == 0) continue;
      const double first = number_at(items, type, kSizes[type]);
      found =
          first >= 1 && first <= 8 && first == std::floor(first) ? static_cast<uint32_t>(first) : 0;
    }
    return found;
  }

 private:
  // 0 beyond the end.
  [[nodiscard]] uint64_t read(size_t at, size_t bytes) const {
    uint64_t value = 0;
    for (size_t k = 0; k < bytes && at + bytes <= tiff_.size(); ++k) {
      value = value << 8 | static_cast<uint8_t>(tiff_[at + (tiff_[0] == 'M' ? k : bytes - 1 - k)]);
    }
    return value;
  }

  // A negative integer comes out large, and is no orientation either way.
  [[nodiscard]] double number_at(size_t at, size_t type, size_t size) const {
    enum : uint8_t {
      kByte = 1,
      kText = 2,
      kRational = 5,
      kUndefined = 7,
      kSignedRational = 10,
      kFloat,
      kDouble
    };
    const auto ratio = [](double top, double bottom) { return bottom != 0 ? top / bottom : 0; };
    switch (type) {
      case kByte:
      case kText:
      case kUndefined: return 0;  // Pillow leaves these as bytes or text
      case kRational: return ratio(read(at, 4), read(at + 4, 4));
      case kSignedRational:
        return ratio(static_cast<int32_t>(read(at, 4)), static_cast<int32_t>(read(at + 4, 4)));
      case kFloat: return std::bit_cast<float>(static_cast<uint32_t>(read(at, 4)));
      case kDouble: return std::bit_cast<double>(read(at, 8));
      default: return static_cast<double>(read(at, size));
    }
  }

  std::string_view tiff_;
};

std::optional<uint32_t> xmp_orientation(std::string_view xmp) {
  constexpr std::string_view kName = "tiff:Orientation";
  for (size_t at = xmp.find(kName); at != std::string_view::npos; at = xmp.find(kName)) {
    xmp.remove_prefix(at + kName.size());
    if (!xmp.starts_with("=\"") && !xmp.starts_with('>')) continue;
    const std::string_view value = xmp.substr(xmp.front() == '>' ? 1 : 2);
    if (!value.empty() && value.front() >= '0' && value.front() <= '9') return value.front() - '0';
  }
  return std::nullopt;
}

// Of the stored image.
constexpr bool reverses_rows(int orientation) {
  return orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
}
constexpr bool reverses_columns(int orientation) {
  return orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
}

}  // namespace

int find_orientation(std::string_view exif, std::string_view xmp) {
  std::optional<uint32_t> found = Exif(exif).orientation();
  if (!found) found = xmp_orientation(xmp);
  return found && *found >= 1 && *found <= 8 ? static_cast<int>(*found) : 1;
}

UprightWalk upright_walk(const Box& part, int64_t image_width, int64_t pixel_bytes,
                         int orientation) {
  UprightWalk walk{part.height, part.width, (part.top * image_width + part.left) * pixel_bytes,
                   image_width * pixel_bytes, pixel_bytes};
  const auto reverse = [&walk](int64_t& step, int64_t extent) {
    walk.first += (extent - 1) * step;
    step = -step;
  };
  if (reverses_rows(orientation)) reverse(walk.down, part.height);
  if (reverses_columns(orientation)) reverse(walk.right, part.width);
  if (swaps_axes(orientation)) {
    std::swap(walk.down, walk.right);
    std::swap(walk.height, walk.width);
  }
  return walk;
}

Box as_stored(Box upright, const Header& header) {
  const auto [top, left, height, width] = upright;
  Box box = swaps_axes(header.orientation) ? Box{left, top, width, height} : upright;
  if (reverses_rows(header.orientation)) box.top = header.height - box.top - box.height;
  if (reverses_columns(header.orientation)) box.left = header.width - box.left - box.width;
  return box;
}

void turn_upright(uint8_t* to, const uint8_t* from, int64_t height, int64_t width,
                  int64_t pixel_bytes, int orientation) {
  constexpr int64_t kTile = 32;
  const UprightWalk walk = upright_walk({0, 0, height, width}, width, pixel_bytes, orientation);
  with_constant<1, 2, 3, 4, 6, 8>(pixel_bytes, [=](auto bytes) {
    for (int64_t top = 0; top < walk.height; top += kTile) {
      for (int64_t left = 0; left < walk.width; left += kTile) {
        for (int64_t y = top; y < std::min(top + kTile, walk.height); ++y) {
          for (int64_t x = left; x < std::min(left + kTile, walk.width); ++x) {
            std::memcpy(to + (y * walk.width + x) * bytes,
                        from + walk.first + y * walk.down + x * walk.right, bytes);
          }
        }
      }
    }
  });
}

}  // namespace od::codec
