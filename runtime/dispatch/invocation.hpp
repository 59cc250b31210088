// One entry into an operator's code, and the part of the host table that serves it.
#pragma once

#include <opdock/call.h>

#include "dispatch/prepared.hpp"
#include "dispatch/services.hpp"
#include "support/failure.hpp"
#include "support/growing_list.hpp"

namespace od::rt {

struct Invocation {
  // The front of a block of host scratch.
  struct Scratch {
    Scratch* next;
    size_t bytes;
  };

  explicit Invocation(Prepared& of) : call(of.blank_call()), prepared(&of) {}
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;
  [[gnu::always_inline]] ~Invocation() {
    if (scratch.load(std::memory_order_acquire) != nullptr) free_scratch();
  }

  // Throws what the operator reported, unless all went well.
  void finish(od_status status) {
    if (status != OD_OK || !causes.empty()) [[unlikely]]
      throw failure(status);
  }
  Failure failure(od_status status);
  void* allocate_scratch(size_t bytes);
  void free_scratch() noexcept;

  od_call call;  // first, so that the host table finds the rest
  Prepared* prepared;
  RunServices* services = nullptr;     // null in a replay on the host, and outside `run`
  int64_t only_sample = OD_NO_SAMPLE;  // set where the call is one sample of a batch
  const std::atomic<bool>* cancelled = nullptr;
  bool is_run = false;
  GrowingList<Cause> causes;
  std::atomic<Scratch*> scratch{nullptr};
};

inline Invocation& invocation_of(const od_call* call) {
  return *reinterpret_cast<Invocation*>(const_cast<od_call*>(call));
}

inline int64_t batch_sample(const Invocation& invocation, int64_t sample) {
  if (invocation.only_sample != OD_NO_SAMPLE) return invocation.only_sample;
  return sample >= 0 && sample < invocation.call.batch_size ? sample : int64_t{OD_NO_SAMPLE};
}

// Runs a service for a kernel; what it throws becomes a cause of the call's failure.
template <class Body>
od_status serve(const od_call* call, int64_t sample, const Body& body) noexcept {
  Invocation& invocation = invocation_of(call);
  try {
    try {
      if (!invocation.is_run) fail(OD_ERROR_PLUGIN, "only a kernel's `run` may use this service");
      body(invocation);
      return OD_OK;
    } catch (...) {
      Cause cause = std::move(Failure::current().causes().front());
      cause.sample = batch_sample(invocation, sample);
      return invocation.causes.add(std::move(cause)).code;
    }
  } catch (...) {
    return OD_ERROR_MEMORY;
  }
}

// Throws the exception that is being handled again, as the fault of the plugin that let it out.
[[noreturn]] void refuse_exception();

template <class Function, class... Args>
[[gnu::always_inline]] inline auto call_plugin(Function* function, Args... args) {
  try {
    return function(args...);
  } catch (...) {
    refuse_exception();
  }
}

// The host table, with the given way to find extensions.
od_host make_host_table(const void* (*extension)(const char* name, uint32_t version));

}  // namespace od::rt
