#pragma once

#include <opdock/plugin.hpp>

namespace od::core {

// Contiguous elements; the two runs may be the same memory.
struct CastRun {
  void* to;
  DLDataType to_dtype;
  const void* from;
  DLDataType from_dtype;
  int64_t count;
};

void cast_cpu(Call call, const CastRun& run);
void cast_cuda(Call call, const CastRun& run);
void cast_vulkan(Call call, const CastRun& run);

}  // namespace od::core
