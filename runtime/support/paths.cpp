#include "support/paths.hpp"

#include <dlfcn.h>

#include "platform.hpp"
#include "support/process.hpp"

namespace od::rt {

Paths::Paths() {
  std::error_code ignored;
  Dl_info self{};
  if (dladdr(reinterpret_cast<const void*>(&paths), &self) != 0) {
    library = std::filesystem::weakly_canonical(self.dli_fname, ignored).parent_path();
  }
  // Never relative: that would search the working directory.
  if (!library.is_absolute()) library = "/";
  plugins = library / "opdock/plugins";
  packages = (library / OPDOCK_PACKAGES_FROM_LIBDIR).lexically_normal();
  backends = library / "opdock/backends";
  include = library / "opdock/include";
  if (!std::filesystem::exists(include, ignored)) {
    include = (library / OPDOCK_INCLUDE_FROM_LIBDIR).lexically_normal();
  }
}

const Paths& paths() { return immortal<Paths>(); }

std::vector<std::string> listed_in(const char* variable) {
  const char* value = platform::setting(variable);
  std::vector<std::string> entries;
  for (std::string_view rest = value != nullptr ? value : ""; !rest.empty();) {
    const std::string_view entry = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
    if (!entry.empty()) entries.emplace_back(entry);
  }
  return entries;
}

namespace {

// The library's own path may be relative, so read it before the host can change directory.
[[gnu::constructor]] void find_paths() noexcept {
  try {
    (void)paths();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the next use tries again, and reports
  }
}

}  // namespace

}  // namespace od::rt
