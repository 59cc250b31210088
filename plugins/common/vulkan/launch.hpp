// The host's side of shaders/common.
#pragma once

#include <opdock/cpp/indexer.hpp>

#include "opdock/kit/shared.hpp"

namespace od::vulkan {

constexpr int kThreads = 128;
constexpr int kWarp = 32;
constexpr int kWarps = kThreads / kWarp;
constexpr int kWarpBytes = 16 * kWarp;  // at 16 a lane

// A list of specializations, from numbers, bools and enums.
template <class... Values>
constexpr std::array<uint32_t, sizeof...(Values)> specialized(Values... values) {
  return {static_cast<uint32_t>(values)...};
}

// Whether addresses, steps and sizes are all multiples of 16.
template <class... Values>
bool are_aligned(Values... values) {
  const auto bits = []<class Value>(Value value) {
    if constexpr (std::is_pointer_v<Value>) {
      return reinterpret_cast<uintptr_t>(value);
    } else {
      return static_cast<uintptr_t>(value);
    }
  };
  return (bits(values) | ...) % 16 == 0;
}

// Runs a shader that has an Indexer as its table, and takes that many positions a workgroup.
template <size_t N, class Constants>
void dispatch_walk(Call call, Code code, std::span<const uint32_t> specializations,
                   const Walk<N>& walk, int64_t per_group, const Constants& constants) {
  each_part(walk, [&](const Indexer<N>& part) {
    dispatch(call,
             {code, divide_up(part.count, per_group), specializations,
              std::as_bytes(std::span(&part, 1))},
             constants);
  });
}

}  // namespace od::vulkan
