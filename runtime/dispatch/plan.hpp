// What the steps of one call share: its devices, its kernel and its queues.
#pragma once

#include <memory>

#include "dispatch/call_report.hpp"
#include "dispatch/prepared.hpp"
#include "tensor/tensor.hpp"

namespace od::rt {

// What a graph sets for the call of a node. Each is optional.
struct CallContext {
  Device* device = nullptr;  // in place of the prepared one
  HostCache* host_cache = nullptr;
  const std::atomic<bool>* cancelled = nullptr;

  void check_wanted() const {
    if (cancelled != nullptr && *cancelled) fail(OD_ERROR_FAILED, "the run was cancelled");
  }
};

struct Plan {
  Plan(Prepared& of, const od_run_options* asked, const CallContext& set);

  [[nodiscard]] bool is_dry() const { return (options.flags & OD_RUN_DRY) != 0; }
  [[nodiscard]] bool has(uint64_t trait) const { return (kernel->traits & trait) != 0; }

  // Returns why the kernel cannot take a tensor that lies on its device, or nullptr.
  [[nodiscard]] const char* why_unfit(const Parameter& parameter, const TensorInfo& info) const;

  void note_copy(const Parameters& parameters, int index, const char* reason, DLDevice from,
                 DLDevice to, int64_t bytes) const {
    if (report) report->note_copy(parameters.label(index), reason, from, to, bytes);
  }

  Prepared& prepared;
  Op& op;
  od_run_options options;
  CallContext context;
  Arena arena;
  Queues queues;
  std::unique_ptr<CallReport> report;  // only if the caller asked for one

  Device* device = nullptr;         // the call's: where its outputs end up
  Device* kernel_device = nullptr;  // that, or the host
  const od_kernel_desc* kernel = nullptr;
};

// The reasons for copies that an explanation gives.
namespace reason {
inline constexpr const char* kFallback = "the kernel runs on the CPU";
inline constexpr const char* kMoved = "it is not on the call's device";
inline constexpr const char* kHostSide = "it is host-side";
inline constexpr const char* kLayout = "the kernel needs it compact";
inline constexpr const char* kAlignment = "the kernel needs it aligned";
inline constexpr const char* kOverlap = "it overlaps an input";
inline constexpr const char* kHandedOver = "the kernel's own tensor cannot be the result";
}  // namespace reason

}  // namespace od::rt
