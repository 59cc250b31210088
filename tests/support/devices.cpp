#include "support/devices.hpp"

#include <hwy/targets.h>

#include <cstdlib>

namespace test {

std::string& skip_reason() {
  static std::string reason;
  return reason;
}

bool has_gpu() {
  DLDevice device{};
  if (od_device_find("cuda", &device) == OD_OK) return true;
  skip_reason() = od_error_message();
  CHECK_MESSAGE(std::getenv("OPDOCK_REQUIRE_GPU") == nullptr, skip_reason());
  return false;
}

// The plugins share Highway's library, and so its choice of target, with the tests.
void for_each_simd_target(const std::function<void()>& body) {
  struct Restore {
    ~Restore() { hwy::SetSupportedTargetsForTest(0); }
  } const restore;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    INFO("instruction set: ", std::string(hwy::TargetName(target)));
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
}

}  // namespace test
