// What the steps of one call share: its devices, its kernel and its queues.
#pragma once

#include <memory>

#include "dispatch/call_report.hpp"
#include "dispatch/prepared.hpp"
#include "dispatch/table.hpp"
#include "support/failure.hpp"
#include "tensor/tensor.hpp"

namespace od::rt {

// Lets a graph decide about a call's new outputs, once their shapes are known.
class OutputPolicy {
 public:
  // With false, the call ends with nothing done.
  virtual bool admits(const Table<Shape>& shapes) = 0;
  // A compact tensor on `device` for each sample of an output; or none, to leave that to the call.
  virtual std::vector<TensorPtr> provide(int output, Device& device,
                                         std::span<const Shape> shapes) = 0;

 protected:
  ~OutputPolicy() = default;
};

// What the runtime's own code sets for a call. Each is optional.
struct CallContext {
  Device* device = nullptr;  // in place of the prepared one
  HostCache* host_cache = nullptr;
  const std::atomic<bool>* cancelled = nullptr;
  OutputPolicy* output_policy = nullptr;
  // Receives the causes where a kernel fails for some samples and completes the others. The call
  // then succeeds, and the outputs of those samples hold anything.
  std::vector<Cause>* failed_samples = nullptr;
  bool caches_plan = false;  // for a call of one sample
  Counts* counts = nullptr;  // for a call without an explanation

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
  uint64_t declined = 0;  // a bit for each of the first 64 kernels whose `supports` test refused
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
