#include "common/half.hpp"
#include "image/strips_vulkan.hpp"
#include "image/threshold/kernels.hpp"
#include "shaders/threshold.h"

namespace od::image {

void threshold_vulkan(Call call, State<Thresholds> thresholds) {
  const int64_t item = call.input(0).item_size();
  vulkan::JobList<RoundsJob> jobs(call);
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    RoundsJob job{{call.input(0, sample), call.output(0, sample)}};
    join_rows(job.x, item, job.y);
    const int64_t warps = job.cut_in_rounds(job.y.row_elements() * item);
    jobs.add(job, warps, job.is_aligned(), vulkan::specialized(item));
  }
  const auto& [bytes, floats] = *thresholds;
  jobs.dispatch(kThreshold, item == 1 ? vulkan::specialized(bytes.value, bytes.maximum)
                                      : std::array{bits_of(floats.value), bits_of(floats.maximum)});
}

}  // namespace od::image
