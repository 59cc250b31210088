#include "image/normalize/kernels.hpp"
#include "image/normalize/scaling_vulkan.hpp"
#include "image/strips_vulkan.hpp"
#include "shaders/normalize.h"

namespace od::image {

void normalize_vulkan(Call call, State<Scaling> scaling) {
  const int64_t item = call.input(0).item_size();
  const auto pixels = static_cast<int>(vulkan::kWarpBytes / call.output(0).item_size());
  vulkan::JobList<StripJob> jobs(call);
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    StripJob job(Images(call.input(0, sample)), Target(call.output(0, sample), scaling->is_planar));
    join_rows(job.x, item, job.y);
    const bool has_planes = scaling->is_planar && job.x.channels > 1;
    const int64_t warps = job.cut(job.y.width, pixels);
    jobs.add(job, warps,
             job.is_aligned() && (!has_planes || vulkan::are_aligned(job.y.channel_step)),
             vulkan::specialized(item, job.x.channels, scaling->type,
                                 division_for(*scaling, item == 1), has_planes));
  }
  jobs.dispatch(kNormalize, ScalingConstants(*scaling));
}

}  // namespace od::image
