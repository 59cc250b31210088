// Reads and writes files and folders. Errors say what went wrong, and leave it to the caller to say
// where.
#pragma once

#include <opdock/base.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace od::rt {

class File {
 public:
  File(const std::string& path, int flags);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  // Nothing unless it is a regular file.
  [[nodiscard]] std::optional<int64_t> size() const;
  // Returns how many bytes it read: fewer than `to` holds only at the file's end. Without an offset
  // it goes on from the last such read.
  [[nodiscard]] size_t read(std::span<char> to, std::optional<int64_t> offset = {}) const;
  void write(std::string_view bytes) const;
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

// The status that stands for a value of errno.
od_status status_of_errno(int code);

// Throws errno.
[[noreturn]] void fail_file(const char* action);

struct FolderEntry {
  std::string name;
  bool is_folder;  // or a link to one
  bool is_broken;  // a link that cannot be followed
};

// Without hidden entries, and in no order. Not by std::filesystem, which ends the process here
// when memory runs out.
std::vector<FolderEntry> folder_entries(const std::string& path);

// At most the first `most` bytes. Pipes work too.
std::string read_file(const std::string& path, size_t most);

// A regular file is replaced at once, and keeps its permissions. A link is written through.
void replace_file(const std::string& path, std::string_view bytes);

}  // namespace od::rt
