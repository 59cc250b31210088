#include "common/vulkan/jobs.hpp"
#include "core/stack/kernels.hpp"
#include "shaders/stack.h"

namespace od::core {

void stack_vulkan(Call call) {
  struct Sample {
    uint32_t first_warp;
    const std::byte *to, *from;
    int64_t bytes;
  };
  const Output y = call.output(0);
  if (y.size() == 0) return;
  vulkan::JobList<Sample> jobs(call);
  for (int64_t index = 0; index < call.batch_size(); ++index) {
    const Input x = call.input(0, index);
    if (x.is_compact() && y.is_compact(1)) {
      const Sample job{0, y.data() + index * y.stride(0) * y.item_size(), x.data(), x.bytes()};
      jobs.add(job, divide_up(job.bytes, 4 * vulkan::kWarpBytes),
               vulkan::are_aligned(job.to, job.from, job.bytes));
    } else {
      stack_sample(copy_vulkan, call, index);
    }
  }
  jobs.dispatch(kStack);
}

}  // namespace od::core
