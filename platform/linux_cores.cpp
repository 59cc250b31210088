// The processors that a process may use, by its affinity, OpenMP's binding and control groups.
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>
#include <thread>

#include "platform.hpp"

namespace od::platform {
namespace {

using Text = std::array<char, PATH_MAX>;
using OpenFile = std::unique_ptr<FILE, int (*)(FILE*)>;

// OpenMP binds the thread that starts it to one place. Its places are what the process had.
void widen_to_places(void* openmp, cpu_set_t& cores) {
  const auto count = reinterpret_cast<int (*)()>(dlsym(openmp, "omp_get_num_places"));
  const auto size = reinterpret_cast<int (*)(int)>(dlsym(openmp, "omp_get_place_num_procs"));
  const auto list = reinterpret_cast<void (*)(int, int*)>(dlsym(openmp, "omp_get_place_proc_ids"));
  if (count == nullptr || size == nullptr || list == nullptr) return;
  cpu_set_t all{};
  bool is_bound = false;
  for (int place = 0; place < count() && size(place) <= CPU_SETSIZE; ++place) {
    std::array<int, CPU_SETSIZE> ids{};
    list(place, ids.data());
    cpu_set_t own{};
    for (int at = 0; at < size(place); ++at) CPU_SET(ids[at], &own);
    is_bound = is_bound || CPU_EQUAL(&own, &cores);
    CPU_OR(&all, &all, &own);
  }
  if (is_bound) cores = all;
}

// Wheels bring their own copy under a name of their own, and may load it privately.
void undo_openmp_binding(cpu_set_t& cores) {
  constexpr std::array kBinding{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"};
  if (std::ranges::none_of(kBinding, std::getenv)) return;
  struct Found {
    std::array<const char*, 8> paths;
    size_t count;
  } found{};
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* data) {
        auto& [paths, count] = *static_cast<Found*>(data);
        const std::string_view path = library->dlpi_name, name = path.substr(path.rfind('/') + 1);
        if (name.starts_with("libgomp") || name.starts_with("libomp") ||
            name.starts_with("libiomp"))
          paths[count++] = library->dlpi_name;
        return count == paths.size() ? 1 : 0;
      },
      &found);
  for (size_t at = 0; at < found.count; ++at) {
    if (void* openmp = dlopen(found.paths[at], RTLD_LAZY | RTLD_NOLOAD)) {
      widen_to_places(openmp, cores);
      dlclose(openmp);
    }
  }
}

// The first two numbers of a control group's file; 0 for each that is missing.
std::array<int64_t, 2> numbers_in(const char* mount, std::string_view group, const char* name) {
  Text text{};
  (void)std::snprintf(text.data(), text.size(), "/sys/fs/cgroup/%s%.*s/%s", mount,
                      static_cast<int>(group.size()), group.data(), name);
  const OpenFile file(std::fopen(text.data(), "re"), std::fclose);
  if (!file || std::fgets(text.data(), text.size(), file.get()) == nullptr) return {};
  char* rest = nullptr;
  const int64_t first = std::strtoll(text.data(), &rest, 10);
  return {first, std::strtoll(rest, nullptr, 10)};
}

// The least of the group's and its parents'. A container sees its own group at the top.
int64_t quota_of(const char* mount, std::string_view group) {
  auto [quota, period] = numbers_in(mount, group, *mount == '\0' ? "cpu.max" : "cpu.cfs_quota_us");
  if (*mount != '\0') period = numbers_in(mount, group, "cpu.cfs_period_us")[0];
  const int64_t own = quota > 0 && period > 0 ? (quota - 1) / period + 1 : INT64_MAX;
  const size_t parent = group.rfind('/');
  return parent == std::string_view::npos ? own
                                          : std::min(own, quota_of(mount, group.substr(0, parent)));
}

// A line is "0::/path" for version 2, and such as "4:cpu,cpuacct:/path" for version 1.
int64_t cgroup_quota() {
  int64_t least = std::min(quota_of("", ""), quota_of("cpu", ""));
  const OpenFile file(std::fopen("/proc/self/cgroup", "re"), std::fclose);
  for (Text line{}; file && std::fgets(line.data(), line.size(), file.get()) != nullptr;) {
    char* controllers = std::strchr(line.data(), ':');
    char* path = controllers != nullptr ? std::strchr(++controllers, ':') : nullptr;
    if (path == nullptr) continue;
    *path++ = '\0';
    const std::string_view group(path, std::strcspn(path, "\n"));
    least = std::min(least, quota_of(controllers, group));
    if (std::string_view(controllers).starts_with("cpu,"))
      least = std::min(least, quota_of("cpu", group));
  }
  return least;
}

cpu_set_t process_cores() noexcept {
  cpu_set_t own{}, main{};
  (void)sched_getaffinity(0, sizeof(own), &own);
  (void)sched_getaffinity(getpid(), sizeof(main), &main);
  undo_openmp_binding(main);
  CPU_OR(&own, &own, &main);
  return own;
}

}  // namespace

int64_t usable_cores() noexcept {
  const cpu_set_t cores = process_cores();
  const int64_t count =
      CPU_COUNT(&cores) > 0 ? CPU_COUNT(&cores) : std::thread::hardware_concurrency();
  return std::max<int64_t>(std::min(count, cgroup_quota()), 1);
}

void set_up_thread(pthread_t thread, const char* name) noexcept {
  const cpu_set_t cores = process_cores();
  (void)pthread_setaffinity_np(thread, sizeof(cores), &cores);
  (void)pthread_setname_np(thread, name);
}

}  // namespace od::platform
