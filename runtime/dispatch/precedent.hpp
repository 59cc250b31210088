// The layouts of a direct call that passed every check. A loop's later calls have the same ones,
// and then only their addresses are left to check.
#pragma once

#include <opdock/call.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <memory>
#include <span>

#include "tensor/info.hpp"

namespace od::rt {

constexpr int kMostDirectInputs = 8;
constexpr int kMostDirectOutputs = 4;

class Precedent {
 public:
  // Takes checked, compact tensors that do not overlap. Gives null where they are too unusual to
  // be compared quickly, or memory is short.
  static std::unique_ptr<Precedent> of(const od_call& call, od_dtypes dtype) noexcept {
    if (is_in_buffer(call.device) || call.num_inputs == 0 || call.num_outputs == 0 ||
        !std::all_of(call.inputs, call.inputs + call.num_inputs, is_usual) ||
        !std::all_of(call.outputs, call.outputs + call.num_outputs, is_usual)) {
      return nullptr;
    }
    return std::unique_ptr<Precedent>(new (std::nothrow) Precedent(call, dtype));
  }

  [[nodiscard]] DLDevice device() const { return layouts_[0].device; }
  [[nodiscard]] od_dtypes dtype() const { return dtype_; }

  // The counts must be those of its call.
  [[gnu::noinline]] bool covers(const od_tensor* const* inputs, int num_inputs,
                                const od_tensor* const* outputs, int num_outputs) const {
    const Layout* layout = layouts_.data();
    for (const od_tensor* input : std::span(inputs, num_inputs)) {
      if (!(layout++)->fits(input)) return false;
    }
    for (int at = 0; at < num_outputs; ++at, ++layout) {
      const od_tensor* output = outputs[at];
      if (!layout->fits(output) || (output->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0)
        return false;
      const uintptr_t low = start_of(output);
      const uintptr_t high = low + layout->bytes;
      const Layout* other = layouts_.data();
      const auto overlaps = [&](const od_tensor* earlier) {
        const uint64_t bytes = (other++)->bytes;
        return start_of(earlier) < high && low < start_of(earlier) + bytes;
      };
      for (const od_tensor* input : std::span(inputs, num_inputs)) {
        if (overlaps(input)) return false;
      }
      for (const od_tensor* earlier : std::span(outputs, at)) {
        if (overlaps(earlier)) return false;
      }
    }
    return true;
  }

 private:
  static constexpr int kMostAxes = 5;

  struct Layout {
    [[gnu::always_inline]] bool fits(const od_tensor* tensor) const {
      if (tensor == nullptr || tensor->version.major != DLPACK_MAJOR_VERSION) return false;
      const DLTensor& given = tensor->dl_tensor;
      if (std::bit_cast<uint64_t>(given.device) != std::bit_cast<uint64_t>(device) ||
          given.ndim != ndim ||
          std::bit_cast<uint32_t>(given.dtype) != std::bit_cast<uint32_t>(dtype) ||
          std::bit_cast<intptr_t>(given.data) <= 0 ||
          ((start_of(tensor) & misalignment) | given.byte_offset) != 0 || given.shape == nullptr ||
          given.strides == nullptr) {
        return false;
      }
      const int64_t* length = given.shape;
      const int64_t* stride = given.strides;
      for (const Axis* axis = axes.data(); axis->length != 0; ++axis) {
        if (*length++ != axis->length || *stride++ != axis->stride) return false;
      }
      return true;
    }

    struct Axis {
      int64_t length, stride;
    };

    DLDevice device;
    int32_t ndim;
    DLDataType dtype;
    uint64_t bytes;
    uintptr_t misalignment;
    std::array<Axis, kMostAxes + 1> axes;  // until one of length 0
  };

  Precedent(const od_call& call, od_dtypes dtype) : dtype_(dtype) {
    Layout* next =
        std::transform(call.inputs, call.inputs + call.num_inputs, layouts_.data(), layout_of);
    std::transform(call.outputs, call.outputs + call.num_outputs, next, layout_of);
  }

  static uintptr_t start_of(const od_tensor* tensor) {
    return reinterpret_cast<uintptr_t>(tensor->dl_tensor.data);
  }

  static bool is_usual(const od_tensor* tensor) {
    return tensor != nullptr && tensor->dl_tensor.ndim <= kMostAxes && View(tensor).size() > 0;
  }

  static Layout layout_of(const od_tensor* tensor) {
    const DLTensor& given = tensor->dl_tensor;
    const auto item = static_cast<uint64_t>(item_size(given.dtype));
    Layout layout{given.device, given.ndim, given.dtype, View(tensor).size() * item, item - 1, {}};
    for (int at = 0; at < given.ndim; ++at) layout.axes[at] = {given.shape[at], given.strides[at]};
    return layout;
  }

  std::array<Layout, kMostDirectInputs + kMostDirectOutputs> layouts_{};
  od_dtypes dtype_;
};

// Keeps the first that it is offered. Any thread.
class PrecedentSlot {
 public:
  PrecedentSlot() = default;
  PrecedentSlot(const PrecedentSlot&) = delete;
  PrecedentSlot& operator=(const PrecedentSlot&) = delete;
  ~PrecedentSlot() { delete get(); }

  [[nodiscard]] const Precedent* get() const { return kept_.load(std::memory_order_acquire); }
  void offer(std::unique_ptr<Precedent> precedent) {
    const Precedent* none = nullptr;
    if (precedent && kept_.compare_exchange_strong(none, precedent.get())) {
      (void)precedent.release();  // NOLINT(bugprone-unused-return-value): kept_ has it
    }
  }

 private:
  std::atomic<const Precedent*> kept_{nullptr};
};

}  // namespace od::rt
