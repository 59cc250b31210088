#include "support/devices.hpp"

#include <hwy/targets.h>

#include <cstdlib>

namespace test {

std::string& skip_reason() {
  static std::string reason;
  return reason;
}

namespace {

bool has_device(const char* name, const char* required) {
  DLDevice device{};
  if (od_device_find(name, &device) == OD_OK) return true;
  skip_reason() = od_error_message();
  CHECK_MESSAGE(std::getenv(required) == nullptr, skip_reason());
  return false;
}

}  // namespace

bool has_gpu() { return has_device("cuda", "OPDOCK_REQUIRE_GPU"); }
bool has_vulkan() { return has_device("vulkan:0", "OPDOCK_REQUIRE_VULKAN"); }
bool has_fast_vulkan() {
  if (!has_vulkan()) return false;
  if (DLDevice gpu{}; od_device_find("vulkan", &gpu) == OD_OK) return true;
  if (std::getenv("OPDOCK_LARGE_TESTS") != nullptr) return true;
  skip_reason() = "the Vulkan driver runs on the CPU; set OPDOCK_LARGE_TESTS";
  return false;
}

void without_fallback(const std::function<void()>& body) {
  struct Restore {
    int32_t policy = od_fallback();
    ~Restore() { (void)od_set_fallback(policy); }
  } const restore;
  od::check(od_set_fallback(OD_FALLBACK_ERROR));
  body();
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
