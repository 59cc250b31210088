#include "support/log.hpp"

#include "support/process.hpp"

namespace od::rt {
namespace {

struct Sink {
  LogCallback callback = nullptr;
  void* data = nullptr;
};
constinit Sink sink;

}  // namespace

void set_log(LogCallback callback, void* data) noexcept {
  const std::scoped_lock lock(process_mutex());
  sink = {callback, data};
}

void log(int32_t level, const char* message) noexcept {
  Sink now;
  {
    const std::scoped_lock lock(process_mutex());
    now = sink;
  }
  if (now.callback != nullptr && message != nullptr) now.callback(now.data, level, message);
}

}  // namespace od::rt
