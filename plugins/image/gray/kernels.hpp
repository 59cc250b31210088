#pragma once

#include "common/luma.hpp"
#include "image/images.hpp"

namespace od::image {

// In the order of the attribute's choices.
enum class Weights : uint8_t { kPillow, kOpenCv };

constexpr LumaWeights luma_of(Weights weights) {
  return weights == Weights::kPillow ? kPillowLuma : kOpenCvLuma;
}

void gray_cpu(Call call, Input x, Output y, Weights weights);
void gray_cuda(Call call, Weights weights);
void gray_vulkan(Call call, Weights weights);

}  // namespace od::image
