#include "check/fresh_memory.hpp"

#include <future>
#include "platform.hpp"

namespace od::cli {

void with_fresh_memory(uint8_t fill, const std::function<void()>& body) {
  platform::fill_new_memory(fill);
  std::future<void> running = std::async(std::launch::async, body);
  running.wait();
  platform::fill_new_memory({});
  running.get();
}

}  // namespace od::cli
