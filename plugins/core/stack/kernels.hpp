#pragma once

#include "common/layout.hpp"
#include "core/copy/kernels.hpp"

namespace od::core {

inline void stack_sample(CopyFunction copy, Call call, int64_t sample) {
  Layout place(call.output(0));
  place.select_first(sample);
  copy(call, place.view(), call.input(0, sample));
}

void stack_cuda(Call call);
void stack_vulkan(Call call);

}  // namespace od::core
