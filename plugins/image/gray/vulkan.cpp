#include "image/gray/kernels.hpp"
#include "image/strips_vulkan.hpp"
#include "shaders/gray.h"

namespace od::image {

void gray_vulkan(Call call, Weights weights) {
  const int64_t item = call.input(0).item_size();
  vulkan::JobList<StripJob> jobs(call);
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    StripJob job(call.input(0, sample), call.output(0, sample));
    join_rows(job.x, item, job.y);
    const int64_t warps = job.cut(job.y.width * item, vulkan::kWarpBytes);
    jobs.add(job, warps, job.is_aligned(), vulkan::specialized(item, job.x.channels));
  }
  const struct {
    LumaWeights bytes;
    uint32_t unused;
    std::array<float, 3> floats;
  } constants{luma_of(weights), 0, {kRedWeight, kGreenWeight, kBlueWeight}};
  jobs.dispatch(kGray, constants);
}

}  // namespace od::image
