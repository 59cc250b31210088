#include "registry/library.hpp"

#include <dlfcn.h>
#include <sys/stat.h>

#include <cerrno>
#include <fstream>
#include <map>
#include <opdock/cpp/error.hpp>
#include <system_error>

#include "platform.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace od::rt {
namespace {

[[noreturn]] void fail_with_errno() {
  const int code = errno;
  fail(status_of_errno(code), std::generic_category().message(code));
}

// The system finds a mapped library by path or inode, whatever the file now holds. So remember what
// each path held when it was mapped.
void refuse_stale_code(const std::string& path, const FileIdentity& identity) {
  auto& mapped = immortal<std::map<std::string, FileIdentity>>();
  void* resident = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (resident != nullptr) dlclose(resident);
  const std::scoped_lock lock(process_mutex());
  for (auto entry = mapped.begin(); entry != mapped.end();) {
    const bool found = entry->first == path || entry->second.is_same_file(identity);
    if (found && resident != nullptr && entry->second != identity) {
      fail(OD_ERROR_PLUGIN, "the file has changed, but its old code is still in memory; unload it ",
           "and release its operators and tensors, or load the new one under another name");
    }
    entry = found && resident == nullptr ? mapped.erase(entry) : std::next(entry);
  }
  mapped[path] = identity;
}

}  // namespace

FileIdentity FileIdentity::of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) fail_with_errno();
  if (!S_ISREG(status.st_mode)) fail(OD_ERROR_IO, "it is not a regular file");
  const timespec modified = platform::modified_at(status);
  return {status.st_dev, status.st_ino, status.st_size, modified.tv_sec, modified.tv_nsec};
}

Library::Library(const std::string& path, const FileIdentity& identity) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail_with_errno();
  // dlopen maps a truncated file without looking, and then dies of SIGBUS.
  platform::check_library(file, identity.bytes);
  refuse_stale_code(path, identity);
  handle_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ != nullptr) return;
  std::string_view reason = dlerror();
  if (reason.starts_with(path + ": ")) reason.remove_prefix(path.size() + 2);
  fail(OD_ERROR_PLUGIN, reason);
}

Library::~Library() { dlclose(handle_); }

void* Library::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  return address != nullptr && platform::is_in_library(handle_, address) ? address : nullptr;
}

}  // namespace od::rt
