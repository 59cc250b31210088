#include "support/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <memory>
#include <opdock/cpp/error.hpp>
#include <random>

namespace od::rt {

od_status status_of_errno(int code) {
  if (code == ENOMEM) return OD_ERROR_MEMORY;
  return code == ENOENT ? OD_ERROR_NOT_FOUND : OD_ERROR_IO;
}

void fail_file(const char* action) {
  const int code = errno;
  fail(status_of_errno(code), "cannot ", action, ": ", std::generic_category().message(code));
}

File::File(const std::string& path, int flags)
    : descriptor_(::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0666)) {
  if (descriptor_ < 0) fail_file((flags & O_WRONLY) != 0 ? "write the file" : "read the file");
}

File::~File() { ::close(descriptor_); }

std::optional<int64_t> File::size() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) fail_file("read the file");
  return S_ISREG(status.st_mode) ? std::optional(status.st_size) : std::nullopt;
}

size_t File::read(std::span<char> to, std::optional<int64_t> offset) const {
  size_t done = 0;
  while (done < to.size()) {
    const size_t left = to.size() - done;
    const ssize_t got = offset ? ::pread(descriptor_, &to[done], left, *offset + done)
                               : ::read(descriptor_, &to[done], left);
    if (got == 0) break;
    if (got < 0 && errno != EINTR) fail_file("read the file");
    done += std::max<ssize_t>(got, 0);
  }
  return done;
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t taken = ::write(descriptor_, bytes.data(), bytes.size());
    if (taken < 0 && errno != EINTR) fail_file("write the file");
    bytes.remove_prefix(std::max<ssize_t>(taken, 0));
  }
}

std::vector<FolderEntry> folder_entries(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir(path.c_str()), ::closedir);
  if (!folder) fail_file("list the folder");
  std::vector<FolderEntry> entries;
  while (true) {
    errno = 0;
    const dirent* entry = ::readdir(folder.get());  // NOLINT(concurrency-mt-unsafe): not shared
    if (entry == nullptr && errno != 0) fail_file("list the folder");
    if (entry == nullptr) return entries;
    if (entry->d_name[0] == '.') continue;
    FolderEntry& found =
        entries.emplace_back(FolderEntry{entry->d_name, entry->d_type == DT_DIR, false});
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN) continue;
    struct stat status{};
    found.is_broken = ::fstatat(::dirfd(folder.get()), entry->d_name, &status, 0) != 0;
    found.is_folder = !found.is_broken && S_ISDIR(status.st_mode);
  }
}

std::string read_file(const std::string& path, size_t most) {
  constexpr size_t kPiece = 64 << 10;
  const File file(path, O_RDONLY);
  std::string bytes;
  for (size_t done = 0; done == bytes.size() && done < most;) {
    bytes.resize(std::min(most, done + kPiece));
    done += file.read(std::span(bytes).subspan(done));
    if (done < bytes.size()) return bytes.erase(done);
  }
  return bytes;
}

void replace_file(const std::string& path, std::string_view bytes) {
  namespace fs = std::filesystem;
  struct stat old{};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  std::error_code error;
  if (exists ? !S_ISREG(old.st_mode) : fs::is_symlink(path, error)) {
    File(path, O_WRONLY | O_CREAT).write(bytes);
    return;
  }
  // A rename would get past the file's permissions.
  if (exists && ::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) {
    fail_file("write the file");
  }
  const fs::path target = exists ? fs::canonical(path) : fs::path(path);
  const fs::path beside = target.parent_path() / text(".opdock-", std::random_device()(), ".tmp");
  const File file(beside, O_WRONLY | O_CREAT | O_EXCL);
  try {
    file.write(bytes);
    if (exists) ::fchmod(file.descriptor(), old.st_mode & ACCESSPERMS);
    if (::fsync(file.descriptor()) != 0 && errno != EINVAL) fail_file("write the file");
    if (std::rename(beside.c_str(), target.c_str()) != 0) fail_file("write the file");
  } catch (...) {
    ::unlink(beside.c_str());
    throw;
  }
}

}  // namespace od::rt
