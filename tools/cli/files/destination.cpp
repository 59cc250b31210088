#include "files/destination.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "failure.hpp"

namespace od::cli {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool may(int access, const fs::path& path) {
  return ::faccessat(AT_FDCWD, path.c_str(), access, AT_EACCESS) == 0;
}

// Also follows a link to a file that does not exist yet, which fs::canonical refuses.
fs::path follow_links(const std::string& name) {
  constexpr int kMostLinks = 40;
  fs::path path = name;
  for (int count = 0; count <= kMostLinks; ++count) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / target;
  }
  fail_io("write", name, ELOOP);
}

fs::path in_writable_folder(const fs::path& file, const std::string& name) {
  const fs::path given = file.has_parent_path() ? file.parent_path() : ".";
  std::error_code error;
  const fs::path folder = fs::canonical(given, error);
  if (error) {
    fail(OD_ERROR_IO, "cannot write ", name, ": the folder ", given.native(), " does not exist");
  }
  if (!may(W_OK | X_OK, folder)) fail_io("write", text(name, " in ", folder.native()));
  return folder / file.filename();
}

}  // namespace

Destination Destination::find(const std::string& name) {
  if (name == "-") return {name, Kind::kStandardOutput, {}, {}};
  struct stat status{};
  if (::stat(name.c_str(), &status) != 0) {
    if (errno != ENOENT || name.empty()) fail_io("write", name);
    return {name, Kind::kFile, in_writable_folder(follow_links(name), name), {}};
  }
  if (S_ISDIR(status.st_mode)) fail_io("write", name, EISDIR);
  struct stat other{};
  if (::fstat(STDOUT_FILENO, &other) == 0 && is_same_file(status, other)) {
    return {name, Kind::kStandardOutput, {}, status};
  }
  // A rename would get past the file's permissions, and the superuser passes the access test.
  if ((status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0) {
    fail(OD_ERROR_IO, "cannot write ", name, ": the file is read-only");
  }
  if (!may(W_OK, name)) fail_io("write", name);
  // A link such as /dev/fd/3 may lead to a file that has no name to rename to.
  const fs::path file = follow_links(name);
  const bool is_named = ::stat(file.c_str(), &other) == 0 && is_same_file(status, other);
  if (!S_ISREG(status.st_mode) || !is_named) return {name, Kind::kStream, name, status};
  return {name, Kind::kFile, in_writable_folder(file, name), status};
}

}  // namespace od::cli
