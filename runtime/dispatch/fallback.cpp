#include "dispatch/fallback.hpp"

#include <opdock/options.h>

#include <opdock/cpp/error.hpp>
#include <utility>

#include "device/device.hpp"
#include "registry/op.hpp"
#include "support/log.hpp"

namespace od::rt {
namespace {

thread_local int32_t thread_policy = OD_FALLBACK_WARN;

}  // namespace

void set_fallback(int32_t policy) { thread_policy = resolve_fallback(policy); }

int32_t thread_fallback() noexcept { return thread_policy; }

int32_t resolve_fallback(int32_t policy) {
  if (policy < OD_FALLBACK_INHERIT || policy > OD_FALLBACK_ERROR) {
    fail(OD_ERROR_VALUE, "the fallback policy is ", policy, "; expected one of OD_FALLBACK_*");
  }
  return policy == OD_FALLBACK_INHERIT ? thread_policy : policy;
}

void apply_fallback(int32_t resolved, Op& op, const Device& device, std::string_view why) {
  if (resolved == OD_FALLBACK_ERROR) {
    fail(OD_ERROR_UNSUPPORTED, why, ", and the fallback policy is 'error'");
  }
  if (resolved == OD_FALLBACK_WARN && op.should_warn_of_fallback()) {
    log(OD_LOG_WARNING, text(op.name(), ": ", why,
                             ", so it runs on the CPU, with copies from and to ", device.name())
                            .c_str());
  }
}

FallbackScope::FallbackScope(int32_t resolved) : before_(std::exchange(thread_policy, resolved)) {}

FallbackScope::~FallbackScope() { thread_policy = before_; }

}  // namespace od::rt
