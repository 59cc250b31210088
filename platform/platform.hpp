// What opdock needs of the operating system beyond POSIX. A port defines these, in one file.
#pragma once

#include <pthread.h>
#include <sys/stat.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace od::platform {

// ---- Processors and threads ----

// How many threads keep the process's processors busy within its quota. At least 1. The calling
// thread may be bound to fewer.
int64_t usable_cores() noexcept;

// Lets a thread that has not ended run on all those processors, and names it for debuggers.
void set_up_thread(pthread_t thread, const char* name) noexcept;

int64_t thread_id() noexcept;
bool is_main_thread() noexcept;
std::string processor_name();

// ---- Memory ----

// A hint, for memory that starts at a page.
void prefer_huge_pages(void* memory, size_t bytes) noexcept;

// What malloc has handed out, and not got back.
int64_t heap_bytes() noexcept;

// Has malloc fill what it hands out with `fill`, which is not 0xFF, or with nothing.
void fill_new_memory(std::optional<uint8_t> fill) noexcept;

// ---- Files. New descriptors are closed when a program is started. A failure sets errno. ----

// Hints for the page cache.
void will_read(int file, int64_t offset, int64_t bytes) noexcept;
void will_read_at_random(int file) noexcept;

timespec modified_at(const struct stat& status) noexcept;

bool open_pipe(std::array<int, 2>& ends) noexcept;
bool open_socket_pair(std::array<int, 2>& ends) noexcept;

// A file that is in no folder, or -1.
int open_unnamed_file() noexcept;

// ---- Processes ----

// A variable of the environment. Null if it is not set, or if the program runs with raised rights.
const char* setting(const char* variable) noexcept;

char** environment() noexcept;
std::filesystem::path own_program();

// Has the system kill the calling process when its parent ends.
bool end_with_parent() noexcept;

// ---- Shared libraries. Each throws an od::Error that says what is wrong with the file. ----

const char* vulkan_loader_name() noexcept;

// Whether `address` lies in that very library of dlopen's, and not in one that it needs.
bool is_in_library(void* library, const void* address) noexcept;

// Refuses what is not a whole library for this processor. The file has `bytes` bytes.
void check_library(std::istream& file, int64_t bytes);

// A named section, which is not loaded with the code, and which `strip` keeps.
std::optional<std::string_view> read_section(std::string_view file, std::string_view name);
std::string with_section(std::string_view file, std::string_view name, std::string_view contents);

}  // namespace od::platform
