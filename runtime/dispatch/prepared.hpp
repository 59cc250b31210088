// An operator with checked attributes, and the state that its plugin made for them.
#pragma once

#include "device/queue.hpp"
#include "dispatch/plan_cache.hpp"
#include "registry/attrs.hpp"
#include "registry/op.hpp"
#include "support/growing_list.hpp"

struct od_prepared {};

namespace od::rt {

class Prepared final : public od_prepared, public Resource {
 public:
  // Without a device, each call finds its own.
  // Without `only_kernel`, any of the operator's may take it.
  static Ref<Prepared> make(Op& op, Attrs attrs, Device* device, const od_host& host,
                            const od_kernel_desc* only_kernel = nullptr);
  ~Prepared() override;

  [[nodiscard]] Op& op() const { return *op_; }
  [[nodiscard]] const Attrs& attrs() const { return attrs_; }
  [[nodiscard]] Device* device() const { return device_; }
  [[nodiscard]] bool allows(const od_kernel_desc& kernel) const {
    return only_kernel_ == nullptr || only_kernel_ == &kernel;
  }
  // What every call of this operator starts from: it has no tensors and no kernel.
  [[nodiscard]] const od_call& blank_call() const { return blank_call_; }
  PlanCache& plans() { return plans_; }

  // Made on first use.
  void* kernel_state(const od_kernel_desc& kernel, Device& device);

  // Keeps what the work that the kernel is about to queue needs.
  void keep_for(Queue& queue, const od_kernel_desc& kernel);

 private:
  struct KernelState {
    const od_kernel_desc* kernel;
    Device* device;
    void* state;
  };

  Prepared(Op& op, Attrs attrs, Device* device, const od_host& host);

  Ref<Op> op_;
  Attrs attrs_;
  Device* device_;
  const od_kernel_desc* only_kernel_ = nullptr;
  od_call blank_call_;
  bool has_op_state_ = false;
  PlanCache plans_;
  GrowingList<KernelState> kernel_states_;
};

}  // namespace od::rt
