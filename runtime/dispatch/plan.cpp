#include "dispatch/plan.hpp"

#include "dispatch/fallback.hpp"
#include "support/sized.hpp"

namespace od::rt {

Plan::Plan(Prepared& of, const od_run_options* asked, const CallContext& set)
    : prepared(of),
      op(of.op()),
      options(asked != nullptr ? read_sized(*asked, "od_run_options") : od_run_options{}),
      context(set),
      queues(options.stream, arena, set.host_cache) {
  check_flags(options.flags, OD_RUN_DRY, "od_run_options");
  options.fallback = resolve_fallback(options.fallback);
  if (options.explanation != nullptr) report = std::make_unique<CallReport>();
}

const char* Plan::why_unfit(const Parameter& parameter, const TensorInfo& info) const {
  if (info.bytes == 0) return nullptr;
  // Host-side inputs are staged before there is a kernel, since the shape rule may read them.
  const bool is_host_side = parameter.is(OD_ARG_HOST);
  if (!info.compact && (is_host_side || !has(OD_KERNEL_STRIDED))) return reason::kLayout;
  const bool aligned =
      is_host_side || kernel->alignment == 0 ? info.aligned : info.first % kernel->alignment == 0;
  return aligned ? nullptr : reason::kAlignment;
}

}  // namespace od::rt
