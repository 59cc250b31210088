#include "loader/other_images.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <opdock/cpp/error.hpp>

#include "support/files.hpp"

namespace od::rt {
namespace {

using namespace std::string_view_literals;

constexpr int kLongStreak = 64;

constexpr std::array kExtensions{
    ".apng", ".arw",  ".avif", ".bmp", ".cr2", ".cr3",  ".dcm", ".dng", ".exr",  ".gif",  ".hdr",
    ".heic", ".heif", ".hif",  ".ico", ".j2k", ".jfif", ".jp2", ".jpe", ".jpeg", ".jxl",  ".mpo",
    ".nef",  ".pbm",  ".pgm",  ".pnm", ".ppm", ".psd",  ".qoi", ".tga", ".tif",  ".tiff", ".webp"};

struct Signature {
  size_t offset;
  std::string_view bytes;
};
constexpr std::array<Signature, 14> kSignatures{{{0, "\xFF\xD8\xFF"},
                                                 {0, "\x89PNG"},
                                                 {0, "GIF8"},
                                                 {0, "II*\0"sv},
                                                 {0, "MM\0*"sv},
                                                 {0, "\xFF\x0A"},
                                                 {4, "JXL "},
                                                 {4, "jP  "},
                                                 {4, "ftyphe"},
                                                 {4, "ftypmif1"},
                                                 {4, "ftypavi"},
                                                 {8, "WEBP"},
                                                 {0, "qoif"},
                                                 {128, "DICM"}}};

bool begins_as_image(const std::string& path) try {
  // Opening a FIFO would otherwise wait for its writer.
  const File file(path, O_RDONLY | O_NONBLOCK);
  std::array<char, 132> bytes{};
  if (!file.size() || file.read(bytes) == 0) return false;
  const std::string_view head(bytes.data(), bytes.size());
  const bool is_bitmap = head.starts_with("BM") && head.substr(6).starts_with("\0\0\0\0"sv);
  return is_bitmap || std::ranges::any_of(kSignatures, [head](const Signature& signature) {
           return head.substr(signature.offset).starts_with(signature.bytes);
         });
} catch (const Error& error) {
  if (error.code() == OD_ERROR_MEMORY) throw;
  return false;
}

}  // namespace

bool OtherImages::is_image(const std::string& path, const std::string& name) {
  const std::string extension = name.substr(std::min(name.rfind('.'), name.size()));
  if (std::ranges::count(kExtensions, extension) != 0) return true;
  Streak& streak = streaks_[extension];
  if (streak.length == kLongStreak) return streak.are_images;
  const bool found = begins_as_image(path);
  streak = {found, found == streak.are_images ? streak.length + 1 : 1};
  return found;
}

}  // namespace od::rt
