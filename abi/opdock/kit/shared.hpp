// Small things for kernels, in code that the CPU and CUDA may share.
#pragma once

#include <cstdint>
#include <opdock/plugin.hpp>

// Whether the plugin is built with the kit's kernels for those devices.
#ifndef OPDOCK_CUDA
#define OPDOCK_CUDA 0
#endif
#ifndef OPDOCK_VULKAN
#define OPDOCK_VULKAN 0
#endif

#ifdef __CUDACC__
#define OD_SHARED __host__ __device__ __forceinline__
#else
#define OD_SHARED [[gnu::always_inline]] inline
#endif

// Before a loop whose passes touch no common element, even where its output is its input.
#ifdef __clang__
#define OD_INDEPENDENT_LOOP
#else
#define OD_INDEPENDENT_LOOP _Pragma("GCC ivdep")
#endif

// A kernel, or nullptr in a build without its kind of device.
#if OPDOCK_CUDA
#define OD_IF_CUDA(...) __VA_ARGS__
#else
#define OD_IF_CUDA(...) nullptr
#endif
#if OPDOCK_VULKAN
#define OD_IF_VULKAN(...) __VA_ARGS__
#else
#define OD_IF_VULKAN(...) nullptr
#endif

namespace od {

// How many items of that many bytes are worth handing to another CPU thread.
constexpr int64_t grain_for(int64_t bytes_per_item) {
  constexpr int64_t kBytesPerTask = 128 << 10;
  return std::max<int64_t>(1, kBytesPerTask / std::max<int64_t>(1, bytes_per_item));
}

OD_SHARED constexpr int64_t divide_up(int64_t count, int64_t step) {
  return (count + step - 1) / step;
}

// Calls visit(std::integral_constant) for whichever of the listed numbers `value` is.
template <int... kValues, class Visit>
bool with_constant(int64_t value, const Visit& visit) {
  return ((value == kValues && (visit(std::integral_constant<int, kValues>()), true)) || ...);
}

// The addresses from a tensor's lowest element to the end of its highest. Wide loads may read all
// of them, gaps included, and nothing else.
struct Bounds {
  const std::byte* low = nullptr;
  const std::byte* high = nullptr;

  Bounds() = default;
  explicit Bounds(View tensor) : low(tensor.data()), high(low + tensor.item_size()) {
    for (int axis = 0; axis < tensor.rank(); ++axis) {
      const int64_t reach = (tensor.shape(axis) - 1) * tensor.stride(axis) * tensor.item_size();
      (reach < 0 ? low : high) += reach;
    }
  }
};

}  // namespace od
