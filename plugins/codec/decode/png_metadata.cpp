#include "codec/decode/png_metadata.hpp"

#include <zlib.h>

#include <charconv>
#include <string>

#include "codec/decode/orientation.hpp"

namespace od::codec {
namespace {

constexpr size_t kLargestText = size_t{1} << 20;

// Removes and returns what comes before the next `end`.
std::string_view take_until(std::string_view& rest, char end) {
  const std::string_view taken = rest.substr(0, rest.find(end));
  rest.remove_prefix(std::min(taken.size() + 1, rest.size()));
  return taken;
}

std::string inflated(std::string_view data) {
  std::string plain(kLargestText, '\0');
  uLongf size = plain.size();
  const int status = uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                                reinterpret_cast<const Bytef*>(data.data()), data.size());
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  plain.resize(status == Z_OK ? size : 0);
  return plain;
}

// The text of a tEXt, zTXt or iTXt chunk, given what follows its keyword.
std::string text_of(std::string_view type, std::string_view body) {
  if (body.size() < 2) return {};
  if (type == "zTXt") return inflated(body.substr(1));
  if (type == "tEXt") return std::string(body);
  const bool is_compressed = body.front() != 0;
  body.remove_prefix(2);
  take_until(body, '\0');  // the language
  take_until(body, '\0');  // the keyword in it
  return is_compressed ? inflated(body) : std::string(body);
}

// ImageMagick writes EXIF as text: three lines of heading, and then hexadecimal digits.
std::string from_raw_profile(std::string_view profile) {
  for (int line = 0; line < 3; ++line) take_until(profile, '\n');
  std::string digits(profile);
  std::erase(digits, '\n');
  std::string bytes(digits.size() / 2, '\0');
  for (size_t at = 0; at < bytes.size(); ++at) {
    uint8_t byte = 0;
    std::from_chars(digits.data() + 2 * at, digits.data() + 2 * at + 2, byte, 16);
    bytes[at] = static_cast<char>(byte);
  }
  return bytes;
}

struct Text {
  std::string_view type, body;
};

}  // namespace

int png_orientation(Bytes file) {
  constexpr size_t kFrame = 12;  // a chunk's length, type and checksum
  std::string_view exif;
  Text profile;
  Text xmp;
  for (std::string_view rest = as_text(file).substr(8); rest.size() >= kFrame;) {
    size_t length = 0;
    for (const char byte : rest.substr(0, 4)) length = length << 8 | static_cast<uint8_t>(byte);
    const std::string_view type = rest.substr(4, 4);
    if (length > rest.size() - kFrame || type == "IEND") break;
    std::string_view body = rest.substr(8, length);
    rest.remove_prefix(kFrame + length);
    if (type == "eXIf") exif = body;
    if (type != "tEXt" && type != "zTXt" && type != "iTXt") continue;
    const std::string_view keyword = take_until(body, '\0');
    if (keyword == "exif" && type == "tEXt") exif = body;
    if (keyword == "Raw profile type exif") profile = {type, body};
    if (keyword == "XML:com.adobe.xmp") xmp = {type, body};
  }
  const std::string packet = text_of(xmp.type, xmp.body);
  if (!exif.empty()) return find_orientation(exif, packet);
  return find_orientation(from_raw_profile(text_of(profile.type, profile.body)), packet);
}

}  // namespace od::codec
