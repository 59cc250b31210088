#pragma once

#include <array>
#include <opdock/plugin.hpp>

namespace od {

// A description of a tensor that a kernel can change, to see the same memory another way.
class Layout {
 public:
  explicit Layout(View tensor) : tensor_(*tensor.get()) {
    std::ranges::copy(tensor.shape(), shape_.begin());
    std::ranges::copy(tensor.strides(), strides_.begin());
    tensor_.dl_tensor.shape = shape_.data();
    tensor_.dl_tensor.strides = strides_.data();
  }
  // A compact tensor in scratch memory, with the dtype and shape of `model`.
  Layout(Call call, View model) : Layout(model) {
    move_to(call.scratch<std::byte>(model.bytes(), OD_SCRATCH_DEVICE));
    int64_t stride = 1;
    for (int axis = model.rank() - 1; axis >= 0; --axis) {
      strides_[axis] = stride;
      stride *= shape_[axis];
    }
  }
  // Other memory, with the dtype and device of `model`.
  Layout(View model, std::byte* data, Dims shape, Dims strides) : Layout(model) {
    move_to(data);
    tensor_.dl_tensor.ndim = static_cast<int32_t>(shape.size());
    std::ranges::copy(shape, shape_.begin());
    std::ranges::copy(strides, strides_.begin());
  }
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;

  [[nodiscard]] View view() const { return &tensor_; }

  void set_axis(int axis, int64_t extent, int64_t stride) {
    shape_[axis] = extent;
    strides_[axis] = stride;
  }

  // Keeps one index of the first axis, and drops that axis.
  void select_first(int64_t index) {
    DLTensor& dl = tensor_.dl_tensor;
    move_to(view().data() + index * view().stride(0) * view().item_size());
    --dl.ndim;
    ++dl.shape;
    ++dl.strides;
  }

 private:
  // By the offset, which may wrap: on Vulkan, `data` is no address.
  void move_to(const std::byte* first) {
    tensor_.dl_tensor.byte_offset += reinterpret_cast<uintptr_t>(first) - od_address(&tensor_);
  }

  od_tensor tensor_;
  std::array<int64_t, OD_MAX_RANK> shape_{};
  std::array<int64_t, OD_MAX_RANK> strides_{};
};

}  // namespace od
