// The C API: versions, errors and settings.
#include <opdock/opdock.h>

#include "dispatch/fallback.hpp"
#include "support/failure.hpp"
#include "support/log.hpp"
#include "support/paths.hpp"
#include "support/thread_pool.hpp"

using namespace od::rt;

const char* od_version() { return OPDOCK_VERSION; }

void od_abi_version(uint32_t* major, uint32_t* minor) {
  if (major != nullptr) *major = OD_ABI_MAJOR;
  if (minor != nullptr) *minor = OD_ABI_MINOR;
}

const char* od_directory(int32_t which) {
  const char* found = nullptr;
  boundary([&] {
    if (which == OD_DIRECTORY_LIBRARY) found = paths().library.c_str();
    if (which == OD_DIRECTORY_PLUGINS) found = paths().plugins.c_str();
    if (which == OD_DIRECTORY_INCLUDE) found = paths().include.c_str();
  });
  return found;
}

const od_error* od_last_error() { return last_error(); }

const char* od_error_message() {
  const od_error* error = last_error();
  return error != nullptr ? error->message : "";
}

void od_clear_error() { clear_last_error(); }

void od_set_log(LogCallback log, void* data) { set_log(log, data); }

od_status od_set_num_threads(int32_t count) {
  return boundary([&] { set_num_threads(count); });
}

int32_t od_num_threads() { return num_threads(); }

od_status od_set_fallback(int32_t policy) {
  return boundary([&] { set_fallback(policy); });
}

int32_t od_fallback() { return resolve_fallback(OD_FALLBACK_INHERIT); }
