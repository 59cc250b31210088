// Checks a DLPack tensor, and sums up what dispatch needs to know of it.
#pragma once

#include <cstdint>
#include <opdock/cpp/view.hpp>

#include "device/devices.hpp"
#include "support/sized.hpp"

namespace od::rt {

struct TensorInfo {
  uintptr_t first;      // the first element's address
  uintptr_t low, high;  // every element lies in [low, high); both are 0 for an empty tensor
  int64_t bytes;        // of its elements
  DLDevice device;      // as home_of gives it
  uint32_t dtype_bit;
  bool compact;
  bool aligned;  // as its element type is
  bool plain;  // a kernel can see it as it is: with strides, no offset from an address, on its home

  [[nodiscard]] bool overlaps(const TensorInfo& other) const {
    return low < other.high && other.low < high && same(device, other.device);
  }
};

// Whether a tensor's `data` is an od_vulkan_buffer, and not an address.
constexpr bool is_in_buffer(DLDevice device) { return device.device_type == kDLVulkan; }

// Returns what is wrong with the tensor, or nullptr. `data` may be null only if `needs_data` is not
// set. The DLPack version is the caller's to check.
[[gnu::always_inline]] inline const char* inspect(const DLTensor& tensor, TensorInfo& info,
                                                  bool needs_data = true) noexcept {
  constexpr const char* kTooLarge = "is too large: its size in bytes overflows";
  if (static_cast<uint32_t>(tensor.ndim) > OD_MAX_RANK) return "has a rank outside 0 to 16";
  if (tensor.ndim > 0 && tensor.shape == nullptr) return "has a NULL shape";
  const int64_t item = item_size(tensor.dtype);
  if (item == 0 || tensor.dtype.bits % 8 != 0) return "has a dtype that is not whole bytes";

  int64_t bytes = item;  // of the axes that are not empty
  int64_t count = 1;
  int64_t irregular = 0;
  bool empty = false;
  for (int axis = tensor.ndim - 1; axis >= 0; --axis) {
    const int64_t extent = tensor.shape[axis];
    if (extent <= 1) [[unlikely]] {
      if (extent < 0) return "has a negative extent";
      empty = empty || extent == 0;
      continue;
    }
    if (tensor.strides != nullptr) irregular |= tensor.strides[axis] ^ count;
    if (__builtin_mul_overflow(bytes, extent, &bytes)) return kTooLarge;
    count *= extent;
  }
  // Half the range is left free, so that rounding a size up cannot overflow.
  if (bytes > INT64_MAX / 2) return kTooLarge;

  constexpr size_t kFirstSize = offsetof(od_vulkan_buffer, bytes) + sizeof(uint64_t);
  const bool in_buffer = is_in_buffer(tensor.device);
  const auto* buffer = in_buffer ? static_cast<const od_vulkan_buffer*>(tensor.data) : nullptr;
  if (buffer != nullptr && (buffer->size < kFirstSize || buffer->size > kLargestStruct)) {
    return "is on Vulkan, but its data is not an od_vulkan_buffer with its `size` set";
  }
  info.first = buffer != nullptr ? buffer->address : reinterpret_cast<uintptr_t>(tensor.data);
  info.first += tensor.byte_offset;  // it may wrap, for a view that starts before `data`
  info.device = home_of(tensor.device);
  info.dtype_bit = static_cast<uint32_t>(bits_for(tensor.dtype));
  info.compact = empty || irregular == 0;
  info.aligned = (info.first & ((item & -item) - 1) & 15) == 0;
  info.plain = (tensor.strides != nullptr || tensor.ndim == 0) &&
               (tensor.byte_offset == 0 || in_buffer) && same(info.device, tensor.device);
  if (empty) [[unlikely]] {
    info.low = info.high = 0;
    info.bytes = 0;
    return nullptr;
  }
  if (needs_data && tensor.data == nullptr) return "has elements, but its data is NULL";
  info.bytes = bytes;

  int64_t below = 0;
  int64_t above = bytes;
  if (irregular != 0) [[unlikely]] {
    above = item;
    for (int axis = 0; axis < tensor.ndim; ++axis) {
      int64_t reach = 0;
      int64_t& side = tensor.strides[axis] < 0 ? below : above;
      if (__builtin_mul_overflow(tensor.strides[axis], (tensor.shape[axis] - 1) * item, &reach) ||
          __builtin_add_overflow(side, reach, &side)) {
        return "has strides that overflow";
      }
    }
  }
  info.low = info.first + below;
  info.high = info.first + above;
  if (needs_data && (info.low > info.first || info.high < info.first)) {
    return "reaches outside the address space";
  }
  if (needs_data && buffer != nullptr) [[unlikely]] {
    if (buffer->address == 0) return "is in a buffer without a device address";
    if (info.low < buffer->address || info.high - buffer->address > buffer->bytes) {
      return "reaches outside its buffer";
    }
  }
  return nullptr;
}

inline bool same_shape(const DLTensor& tensor, int32_t ndim, const int64_t* dims) {
  if (tensor.ndim != ndim) return false;
  for (int64_t axis = 0; axis < ndim; ++axis) {
    if (tensor.shape[axis] != dims[axis]) return false;
  }
  return true;
}

// Of two tensors with strides and one shape: whether each element of one is that of the other.
inline bool same_elements(View a, View b) {
  if (a.data() != b.data() || a.item_size() != b.item_size()) return false;
  if (!std::ranges::equal(a.shape(), b.shape())) return false;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.shape(axis) > 1 && a.stride(axis) != b.stride(axis)) return false;
  }
  return true;
}

}  // namespace od::rt
