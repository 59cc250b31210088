// c++ -std=c++20 -shared -fPIC $(opdock config --cflags) darken.cpp -o darken.so
#include <opdock/plugin.hpp>

namespace {

#include "darken.h"  // kDarken

void darken_cpu(od::In<uint8_t> x, od::Out<uint8_t> y, int percent) {
  for (int64_t i = 0; i < x.size(); ++i) y[i] = (x[i] * percent + 50) / 100;
}

void darken_vulkan(od::Call call, od::In<uint8_t> x, od::Out<uint8_t> y, int percent) {
  const struct {
    const uint8_t *x, *y;
    int32_t count, percent;
  } constants{x.data(), y.data(), static_cast<int32_t>(x.size()), percent};
  od::vulkan::dispatch(call, {kDarken, (x.size() + 127) / 128}, constants);
}

// Where it gives a reason, the call falls back to the CPU kernel.
const char* suits_vulkan(od::Call call, od::Input x) {
  return x.size() > INT32_MAX ? "the shader counts in 32 bits" : od::vulkan::refusal(call, kDarken);
}

}  // namespace

OD_PLUGIN("light", "1.0.0",
          od::op("darken", "Keeps a part of each value.")
              .input("x")
              .output("y", od::like("x"))
              .attr("percent", 50, {.range = {{0, 100}}})
              .vulkan<darken_vulkan, suits_vulkan>()
              .cpu<darken_cpu>());
