// Each device's kernels, and what they share.
#pragma once

#include <opdock/kit.hpp>

namespace norms {

using Forward = void(od::Call call, od::Input x, od::Input weight, od::Output y, float eps);
using Backward = void(od::Call call, od::Input dy, od::Input x, od::Input weight, od::Output dx,
                      od::Output dweight, float eps);

Forward forward_cpu, forward_cuda, forward_vulkan;
Backward backward_cpu, backward_cuda, backward_vulkan;
const char* why_not_on_vulkan(od::Call call, od::Input x);

// Calls visit(T{}) with the type of the tensor's elements.
template <class Visit>
void with_type(od::View tensor, const Visit& visit) {
  switch (od::bit_of(tensor.dtype())) {
    case OD_FLOAT16: return visit(od::Float16{});
    case OD_BFLOAT16: return visit(od::BFloat16{});
    default: return visit(float{});
  }
}

// A GPU adds up the weight's gradient in bands of this many rows, and then over the bands.
constexpr int kBand = 64;

// `pull` is dy times the weight. The two means are over the row: of x * x, and of pull * x.
OD_SHARED float gradient(float x, float pull, float square, float product, float eps, float scale) {
  return (pull * eps + (pull * square - x * product)) * scale * scale * scale;
}

}  // namespace norms
