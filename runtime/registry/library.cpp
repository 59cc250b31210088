#include "registry/library.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <opdock/cpp/error.hpp>
#include <system_error>

#include "support/files.hpp"
#include "support/process.hpp"

extern "C" const ElfW(Ehdr) __ehdr_start;  // NOLINT: the linker's name for our own ELF header

namespace od::rt {
namespace {

[[noreturn]] void fail_with_errno() {
  const int code = errno;
  fail(status_of_errno(code), std::generic_category().message(code));
}

// dlopen maps a truncated file without looking, and then dies of SIGBUS.
void check_elf(const std::string& path, int64_t bytes) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail_with_errno();
  const auto read = [&file](auto& into) {
    return static_cast<bool>(file.read(reinterpret_cast<char*>(&into), sizeof(into)));
  };
  const auto need_bytes = [bytes](uint64_t offset, uint64_t count) {
    const auto size = static_cast<uint64_t>(bytes);
    if (offset <= size && count <= size - offset) return;
    fail(OD_ERROR_PLUGIN, "the file is truncated: it has ", bytes, " bytes, and needs ",
         offset + count);
  };
  ElfW(Ehdr) header{};
  read(header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    fail(OD_ERROR_PLUGIN, bytes == 0 ? "the file is empty" : "it is not a shared library (ELF)");
  }
  need_bytes(0, sizeof(header));
  if (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
      header.e_machine != __ehdr_start.e_machine) {
    fail(OD_ERROR_PLUGIN, "it was built for another kind of processor (ELF machine ",
         header.e_machine, "; this one is ", __ehdr_start.e_machine, ")");
  }
  if (header.e_type != ET_DYN)
    fail(OD_ERROR_PLUGIN, "it is not a shared library; link with -shared");
  need_bytes(header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize);
  need_bytes(header.e_phoff, uint64_t{header.e_phnum} * sizeof(ElfW(Phdr)));
  file.seekg(static_cast<std::streamoff>(header.e_phoff));
  ElfW(Phdr) segment{};
  for (int at = 0; at < header.e_phnum && read(segment); ++at) {
    need_bytes(segment.p_offset, segment.p_filesz);
  }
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
  return {status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec,
          status.st_mtim.tv_nsec};
}

Library::Library(const std::string& path, const FileIdentity& identity) {
  check_elf(path, identity.bytes);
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
  Dl_info info{};
  void* owner = nullptr;
  void* self = nullptr;
  const bool known = address != nullptr && dladdr1(address, &info, &owner, RTLD_DL_LINKMAP) != 0 &&
                     dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&self)) == 0;
  return known && owner == self ? address : nullptr;
}

}  // namespace od::rt
