// The policy for running a CPU kernel in place of a device's.
#pragma once

#include <cstdint>
#include <string_view>

namespace od::rt {

class Device;
class Op;

// The calling thread's.
void set_fallback(int32_t policy);

// Checks a policy, and turns OD_FALLBACK_INHERIT into the calling thread's.
int32_t resolve_fallback(int32_t policy);
int32_t thread_fallback() noexcept;

// Refuses, warns of or allows a CPU kernel in place of one for `device`, which `why` says it lacks.
void apply_fallback(int32_t resolved, Op& op, const Device& device, std::string_view why);

// Makes a call's policy the thread's while its kernel runs, for the operators that it calls.
class FallbackScope {
 public:
  explicit FallbackScope(int32_t resolved);
  FallbackScope(const FallbackScope&) = delete;
  FallbackScope& operator=(const FallbackScope&) = delete;
  ~FallbackScope();

 private:
  int32_t before_;
};

}  // namespace od::rt
