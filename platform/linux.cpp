#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>

#include "platform.hpp"

namespace od::platform {

int64_t thread_id() noexcept { return gettid(); }

bool is_main_thread() noexcept { return gettid() == getpid(); }

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "host processor";
}

void prefer_huge_pages(void* memory, size_t bytes) noexcept {
  (void)madvise(memory, bytes, MADV_HUGEPAGE);
}

int64_t heap_bytes() noexcept {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
}

// The C library fills with the complement of this byte, and 0 turns that off.
void fill_new_memory(std::optional<uint8_t> fill) noexcept {
  mallopt(M_PERTURB, fill.value_or(0xFF) ^ 0xFF);
}

void will_read(int file, int64_t offset, int64_t bytes) noexcept {
  (void)posix_fadvise(file, offset, bytes, POSIX_FADV_WILLNEED);
}

void will_read_at_random(int file) noexcept { (void)posix_fadvise(file, 0, 0, POSIX_FADV_RANDOM); }

timespec modified_at(const struct stat& status) noexcept { return status.st_mtim; }

bool open_pipe(std::array<int, 2>& ends) noexcept { return pipe2(ends.data(), O_CLOEXEC) == 0; }

bool open_socket_pair(std::array<int, 2>& ends) noexcept {
  return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
}

int open_unnamed_file() noexcept { return memfd_create("opdock", MFD_CLOEXEC); }

const char* setting(const char* variable) noexcept { return secure_getenv(variable); }

char** environment() noexcept { return environ; }

std::filesystem::path own_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

bool end_with_parent() noexcept { return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0; }

const char* vulkan_loader_name() noexcept { return "libvulkan.so.1"; }

bool is_in_library(void* library, const void* address) noexcept {
  Dl_info info{};
  void* owner = nullptr;
  void* self = nullptr;
  return dladdr1(address, &info, &owner, RTLD_DL_LINKMAP) != 0 &&
         dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&self)) == 0 && owner == self;
}

}  // namespace od::platform
