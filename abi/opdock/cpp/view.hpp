// Borrowed views of tensors, and shapes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>

#include "dtype.hpp"

namespace od {
inline namespace v1 {

using Dims = std::span<const int64_t>;

// "480x640x3"; rank 0 is "()".
inline std::string shape_text(Dims dims) {
  if (dims.empty()) return "()";
  std::string joined;
  for (const int64_t extent : dims) joined += text(joined.empty() ? "" : "x", extent);
  return joined;
}

// Any tensor whose strides are not NULL: all that a kernel sees, and all that opdock returns.
// It is false for an input that was left out.
class View {
 public:
  View() = default;
  View(const od_tensor* tensor) : tensor_(tensor) {}  // NOLINT(google-explicit-constructor)

  explicit operator bool() const { return tensor_ != nullptr; }
  [[nodiscard]] const od_tensor* get() const { return tensor_; }

  [[nodiscard]] DLDataType dtype() const { return dl().dtype; }
  [[nodiscard]] DLDevice device() const { return dl().device; }
  [[nodiscard]] int rank() const { return dl().ndim; }
  [[nodiscard]] Dims shape() const { return {dl().shape, static_cast<size_t>(rank())}; }
  [[nodiscard]] Dims strides() const { return {dl().strides, static_cast<size_t>(rank())}; }

  // A negative axis counts from the last. Strides are in elements.
  [[nodiscard]] int64_t shape(int axis) const { return dl().shape[wrap(axis)]; }
  [[nodiscard]] int64_t stride(int axis) const { return dl().strides[wrap(axis)]; }

  [[nodiscard]] int64_t size() const {
    int64_t count = 1;
    for (const int64_t extent : shape()) count *= extent;
    return count;
  }
  [[nodiscard]] int64_t item_size() const { return od::item_size(dtype()); }
  [[nodiscard]] int64_t bytes() const { return size() * item_size(); }

  // Whether the axes from `first` on are row-major without gaps.
  [[nodiscard]] bool is_compact(int first = 0) const {
    int64_t expected = 1;
    for (int axis = rank() - 1; axis >= first; --axis) {
      if (shape(axis) != 1 && stride(axis) != expected) return size() == 0;
      expected *= shape(axis);
    }
    return true;
  }

  // The first element, as code on its device sees it.
  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(od_address(tensor_));
  }

 private:
  [[nodiscard]] const DLTensor& dl() const { return tensor_->dl_tensor; }
  [[nodiscard]] int wrap(int axis) const { return axis < 0 ? axis + rank() : axis; }

  const od_tensor* tensor_ = nullptr;
};

// A dtype and a shape. It starts unknown.
struct Shape : od_shape {
  Shape() : od_shape(sized<od_shape>()) { ndim = OD_UNKNOWN_RANK; }
  Shape(DLDataType type, Dims extents) : Shape() {
    dtype = type;
    ndim = 0;
    for (const int64_t extent : extents) push_back(extent);
  }
  Shape(DLDataType type, std::initializer_list<int64_t> extents)
      : Shape(type, Dims(extents.begin(), extents.size())) {}
  explicit Shape(View like) : Shape(like.dtype(), like.shape()) {}

  [[nodiscard]] bool known() const { return ndim != OD_UNKNOWN_RANK; }
  [[nodiscard]] Dims extents() const { return {dims, static_cast<size_t>(std::max(ndim, 0))}; }

  // A negative axis counts from the last.
  int64_t& operator[](int axis) { return dims[axis < 0 ? axis + ndim : axis]; }

  void push_back(int64_t extent) {
    if (ndim == OD_MAX_RANK) fail(OD_ERROR_VALUE, "the rank is over the limit of ", OD_MAX_RANK);
    dims[ndim++] = extent;
  }
};

}  // namespace v1
}  // namespace od
