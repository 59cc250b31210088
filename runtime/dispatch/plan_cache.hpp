// Remembers what run.cpp decided for calls whose tensors the kernel took as they were. It holds no
// rule of its own: a later call that differs in nothing but its addresses needs no new decision.
#pragma once

#include <opdock/call.h>

#include <array>
#include <atomic>
#include <bit>
#include <memory>
#include <span>
#include <vector>

#include "tensor/tensor.hpp"

namespace od::rt {

class CachedPlan {
 public:
  static constexpr size_t kMostArguments = 16;

  // What the call's steps decided.
  struct Choice {
    Device* device;
    const od_kernel_desc* kernel;
    uint64_t declined;  // a bit for each earlier kernel whose `supports` test refused the call
  };

  // `arguments` are the inputs and then the outputs of one sample. Gives null where their layouts
  // cannot be compared quickly.
  static std::unique_ptr<CachedPlan> of(const Choice& choice, std::span<const Operand> arguments,
                                        int num_inputs);

  [[nodiscard]] const Choice& choice() const { return choice_; }

  // Whether the tensors have the remembered layouts and alignment, and share memory as those did.
  [[nodiscard]] bool covers(std::span<const od_tensor* const> inputs,
                            std::span<od_tensor* const> outputs) const;

 private:
  static constexpr int kMostAxes = 6;
  static constexpr int32_t kLeftOut = -1;

  struct Layout {
    struct Axis {
      int64_t length, stride;
    };

    // The address of a tensor with this layout, and otherwise 0.
    [[nodiscard]] uintptr_t start_of(const od_tensor* tensor) const;

    DLDevice device;
    int32_t ndim = kLeftOut;
    DLDataType dtype;
    uint64_t span;  // from its first byte to the end of its last
    uintptr_t misalignment;
    uint32_t coincides;                    // a bit for each earlier argument with the same start
    std::array<Axis, kMostAxes + 1> axes;  // until one of length 0
  };

  Choice choice_{};
  size_t num_inputs_ = 0, num_outputs_ = 0;
  std::vector<Layout> layouts_;
};

// Keeps the first few plans that it is offered. Any thread.
class PlanCache {
 public:
  PlanCache() = default;
  PlanCache(const PlanCache&) = delete;
  PlanCache& operator=(const PlanCache&) = delete;
  ~PlanCache();

  [[nodiscard]] const CachedPlan* find(std::span<const od_tensor* const> inputs,
                                       std::span<od_tensor* const> outputs) const {
    for (const auto& slot : plans_) {
      const CachedPlan* plan = slot.load(std::memory_order_acquire);
      if (plan == nullptr || plan->covers(inputs, outputs)) return plan;
    }
    return nullptr;
  }

  [[nodiscard]] bool has_room() const {
    return plans_.back().load(std::memory_order_relaxed) == nullptr;
  }
  void offer(std::unique_ptr<CachedPlan> plan);

 private:
  std::array<std::atomic<const CachedPlan*>, 8> plans_{};
};

}  // namespace od::rt
