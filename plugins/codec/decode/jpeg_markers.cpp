#include "codec/decode/jpeg_markers.hpp"

#include <algorithm>
#include <numeric>

#include "codec/decode/orientation.hpp"
#include "opdock/kit/shared.hpp"

namespace od::codec {
namespace {

using namespace std::string_view_literals;

enum Marker : uint8_t {
  kBaseline = 0xC0,
  kExtended = 0xC1,
  kProgressive = 0xC2,
  kHuffmanTables = 0xC4,
  kScan = 0xDA,
  kQuantisers = 0xDB,
  kRestartInterval = 0xDD,
  kJfif = 0xE0,
  kExif = 0xE1,
  kAdobe = 0xEE,
  kLastApplication = 0xEF,
  kComment = 0xFE
};

constexpr const char* kUnusual = "a JPEG with an unusual header";

int pair_at(Bytes bytes, size_t at) { return bytes[at] << 8 | bytes[at + 1]; }

// What comes before the first scan's data.
struct Outline {
  Header header;
  uint8_t kind = 0;  // the frame's marker
  Bytes components;  // three bytes each
  Bytes scan_header, scan;

  bool read_frame(uint8_t marker, Bytes data) {
    constexpr int kLongestSide = 65500;
    if (kind != 0 || data.size() < 6 || data[0] != 8 || data.size() != 6U + 3 * data[5])
      return false;
    kind = marker;
    components = data.subspan(6);
    header = {pair_at(data, 1), pair_at(data, 3), data[5] == 1 ? 1 : 3, 1, data[5] != 1};
    return (data[5] == 1 || data[5] == 3 || data[5] == 4) &&
           std::min(header.height, header.width) > 0 &&
           std::max(header.height, header.width) <= kLongestSide;
  }
};

// Gives `visit` the segments that it does not read itself, and nothing if that returns false. As
// libjpeg does, it passes over stray bytes between them.
template <class Visit>
std::optional<Outline> read_outline(Bytes file, bool wants_orientation, const Visit& visit) {
  Outline outline;
  JpegMetadata metadata;
  for (size_t at = 2; at + 4 <= file.size();) {
    const uint8_t marker = file[at + 1];
    if (file[at] != 0xFF || marker == 0xFF || marker == 0) {
      ++at;
      continue;
    }
    const size_t length = pair_at(file, at + 2);
    if (length < 2 || at + 2 + length > file.size()) break;
    const Bytes data = file.subspan(at + 4, length - 2);
    at += 2 + length;
    if (marker == kScan && outline.kind != 0) {
      outline.scan_header = data;
      outline.scan = file.subspan(at);
      outline.header.orientation = metadata.orientation();
      return outline;
    }
    if (marker == kExif && wants_orientation) metadata.add(as_text(data));
    const bool is_known = marker == kHuffmanTables || marker == kQuantisers ||
                          marker == kRestartInterval || marker == kComment ||
                          (marker >= kJfif && marker <= kLastApplication);
    const bool is_frame = marker >= kBaseline && marker <= kProgressive;
    if (!(is_frame ? outline.read_frame(marker, data) : is_known && visit(marker, data))) break;
  }
  return std::nullopt;
}

// The last definition of each before the scan.
struct Tables {
  std::array<Bytes, 4> quantisers;
  std::array<std::array<Bytes, 4>, 2> codes;
  int restart_interval = 0;
  bool has_jfif = false;
  std::optional<uint8_t> adobe_transform;

  bool read(uint8_t marker, Bytes data) {
    if (marker == kJfif && data.size() >= 14 && as_text(data).starts_with("JFIF\0"sv))
      has_jfif = true;
    if (marker == kAdobe && data.size() >= 12 && as_text(data).starts_with("Adobe"))
      adobe_transform = data[11];
    if (marker == kRestartInterval) {
      if (data.size() != 2) return false;
      restart_interval = pair_at(data, 0);
    }
    while ((marker == kQuantisers || marker == kHuffmanTables) && !data.empty()) {
      const size_t kind = data[0] >> 4, number = data[0] & 15;
      if (kind > 1 || number > 3 || data.size() < 17) return false;
      const size_t bytes =
          marker == kQuantisers ? 64 << kind : std::reduce(&data[1], &data[16] + 1, size_t{16});
      if (bytes > 16 + 256 || bytes >= data.size()) return false;
      (marker == kQuantisers ? quantisers : codes[kind])[number] = data.subspan(1, bytes);
      data = data.subspan(1 + bytes);
    }
    return true;
  }

  // libjpeg's guess.
  [[nodiscard]] bool mean_rgb(Bytes components) const {
    if (has_jfif) return false;
    if (adobe_transform) return *adobe_transform == 0;
    return components[0] == 'R' && components[3] == 'G' && components[6] == 'B';
  }
};

// The codes must fit their lengths, with none of all ones.
bool is_sound(Bytes codes, bool is_dc) {
  if (codes.empty()) return false;
  int unused = 1;
  for (const uint8_t count : codes.first(16)) {
    unused = 2 * unused - count;
    if (unused < 1) return false;
  }
  return !is_dc || std::ranges::all_of(codes.subspan(16), [](uint8_t size) { return size <= 15; });
}

const char* read_components(const Outline& outline, const Tables& tables, SequentialJpeg& found) {
  const Bytes scan = outline.scan_header;
  const size_t count = outline.components.size() / 3;
  if (!scan.empty() && scan[0] < count) return "a JPEG of several scans";
  if (scan.size() != 4 + 2 * count || scan[0] != count || as_text(scan.last(3)) != "\0\x3F\0"sv)
    return kUnusual;
  for (size_t at = 0; at < count; ++at) {
    const Bytes own = outline.components.subspan(3 * at, 3);
    const int wide = own[1] >> 4, tall = own[1] & 15;
    const int dc = scan[2 + 2 * at] >> 4, ac = scan[2 + 2 * at] & 15;
    const bool repeats_id = at > 0 && (own[0] == scan[1] || own[0] == scan[2 * at - 1]);
    if (own[0] != scan[1 + 2 * at] || repeats_id || std::min(wide, tall) < 1 ||
        std::max({wide - 1, tall - 1, dc, ac, int{own[2]}}) > 3) {
      return kUnusual;
    }
    // A lone component has one block in an MCU, whatever it says.
    auto& component = found.components[at] = {count == 1 ? 1 : wide,
                                              count == 1 ? 1 : tall,
                                              tables.quantisers[own[2]],
                                              {tables.codes[0][dc], tables.codes[1][ac]}};
    if (component.quantiser.empty() || !is_sound(component.codes[0], true) ||
        !is_sound(component.codes[1], false)) {
      return "a JPEG without sound tables";
    }
  }
  if (count == 1) return nullptr;
  constexpr int kMostMcuBlocks = 10;
  const auto& [luma, blue, red] = found.components;
  const bool is_usual = std::max(luma.wide, luma.tall) <= 2 && blue.wide <= luma.wide &&
                        blue.tall <= luma.tall && red.wide == blue.wide && red.tall == blue.tall;
  return is_usual && found.mcu_blocks() <= kMostMcuBlocks ? nullptr
                                                          : "a JPEG with unusual sampling";
}

}  // namespace

void JpegMetadata::add(std::string_view segment) {
  constexpr std::string_view kExifMark = "Exif\0\0"sv;
  if (segment.starts_with("http://ns.adobe.com/xap/1.0/\0"sv)) xmp_ = segment;
  if (!segment.starts_with(kExifMark)) return;
  segment.remove_prefix(kExifMark.size());
  if (exif_.empty()) {
    exif_ = segment;
    return;
  }
  if (joined_.empty()) joined_ = exif_;
  joined_ += segment;
}

int JpegMetadata::orientation() const {
  return find_orientation(joined_.empty() ? exif_ : joined_, xmp_);
}

std::optional<Header> peek_jpeg(Bytes file, bool wants_orientation) {
  const auto outline = read_outline(file, wants_orientation, [](uint8_t, Bytes) { return true; });
  return outline ? std::optional(outline->header) : std::nullopt;
}

int64_t SequentialJpeg::mcus_across() const {
  return divide_up(header.width, 8 * components[0].wide);
}

int64_t SequentialJpeg::mcus() const {
  return mcus_across() * divide_up(header.height, 8 * components[0].tall);
}

int SequentialJpeg::mcu_blocks() const {
  const auto blocks_of = [this](int at) { return components[at].wide * components[at].tall; };
  return blocks_of(0) + (header.has_colour ? 2 * blocks_of(1) : 0);
}

int64_t SequentialJpeg::restarts() const {
  return restart_interval == 0 ? 0 : (mcus() - 1) / restart_interval;
}

const char* read_sequential(Bytes file, bool wants_orientation, SequentialJpeg& found) {
  Tables tables;
  const auto outline = read_outline(file, wants_orientation, [&](uint8_t marker, Bytes data) {
    return tables.read(marker, data);
  });
  if (!outline) return kUnusual;
  if (outline->kind == kProgressive) return "a progressive JPEG";
  if (outline->components.size() == 12) return "a CMYK JPEG";
  if (outline->header.has_colour && tables.mean_rgb(outline->components)) return "an RGB JPEG";
  found = {outline->header, {}, tables.restart_interval, outline->scan};
  return read_components(*outline, tables, found);
}

}  // namespace od::codec
