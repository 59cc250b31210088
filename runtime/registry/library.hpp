// Opens shared libraries, without the crashes and stale code that a bare dlopen allows.
#pragma once

#include <cstdint>
#include <string>

namespace od::rt {

// Tells one content of a file from another.
struct FileIdentity {
  uint64_t device = 0, inode = 0;
  int64_t bytes = 0, seconds = 0, nanoseconds = 0;

  static FileIdentity of(const std::string& path);
  [[nodiscard]] bool is_same_file(const FileIdentity& other) const {
    return device == other.device && inode == other.inode;
  }
  bool operator==(const FileIdentity&) const = default;
};

class Library {
 public:
  // `path` is canonical. Failures say why, but not which file.
  Library(const std::string& path, const FileIdentity& identity);
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library();

  // Null if this library does not define it, even where one that it links does.
  [[nodiscard]] void* symbol(const char* name) const;

 private:
  void* handle_;
};

}  // namespace od::rt
