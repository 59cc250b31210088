// Lists the files in a tar archive of any of the usual dialects: V7, ustar, GNU and PAX.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace od::rt::tar {

struct Member {
  std::string name;
  int64_t offset, bytes;          // of its data, which lies in the archive
  const char* problem = nullptr;  // why it has none
};

struct Listing {
  std::vector<Member> members;
  std::string damage;  // why there may have been more
};

// Fills the span from that offset. It is never asked for more than there is.
using Read = std::function<void(int64_t offset, std::span<char> to)>;

// Throws unless it begins as an archive.
Listing list_members(int64_t size, const Read& read);

}  // namespace od::rt::tar
