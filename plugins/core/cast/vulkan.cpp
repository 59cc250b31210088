#include "core/cast/kernels.hpp"
#include "core/map_vulkan.hpp"
#include "shaders/cast.h"

namespace od::core {

void cast_vulkan(Call call, const CastRun& run) {
  const Walk<3>::Offsets items{item_size(run.to_dtype), item_size(run.from_dtype), 0};
  Walk<3> walk;
  walk.add({run.count, items});
  walk.finish(items);
  map_vulkan(call, {kCast, run.to_dtype, run.from_dtype, {run.to, run.from, nullptr}}, walk);
}

}  // namespace od::core
