// Archives, and the patterns that name them.
#include "loader/tar/archive.hpp"
#include "loader/tar/patterns.hpp"
#include "target.hpp"

void fuzz::test(std::string_view input) {
  using namespace od::rt::tar;
  if (input.size() < 24) {
    require(!expand_braces(std::string(input)).empty(), "a pattern stands for a path");
    return;
  }
  // Few changes would otherwise get past a header's checksum.
  std::string file(input);
  for (size_t at = 0; at + 512 <= file.size(); at += 512) {
    if (file[at + 155] != ' ') continue;
    file.replace(at + 148, 7, 7, ' ');
    unsigned sum = 0;
    for (const char byte : file.substr(at, 512)) sum += static_cast<uint8_t>(byte);
    for (size_t digit = 7; digit-- > 0; sum /= 8)
      file[at + 148 + digit] = static_cast<char>('0' + sum % 8);
  }
  const auto lies_inside = [&](int64_t offset, int64_t bytes) {
    return offset >= 0 && bytes >= 0 && offset + bytes <= std::ssize(file);
  };
  const Listing listing = list_members(std::ssize(file), [&](int64_t offset, std::span<char> to) {
    require(lies_inside(offset, std::ssize(to)), "only the archive is read");
    file.copy(to.data(), to.size(), offset);
  });
  const Archive archive(listing, {{"jpg", "png"}, {"cls"}});
  for (int64_t sample = 0; sample < archive.size(); ++sample) {
    for (const size_t field : {0, 1}) {
      const Archive::Part& part = archive.part(sample, field);
      require(lies_inside(part.offset, part.bytes), "a member lies in the archive");
    }
  }
}
