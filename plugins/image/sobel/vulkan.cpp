#include "image/sobel/kernels.hpp"
#include "image/strips_vulkan.hpp"
#include "shaders/sobel_packed.h"
#include "shaders/sobel_plain.h"

namespace od::image {

void sobel_vulkan(Call call, Gradient gradient, Border border) {
  using namespace od::vulkan;
  constexpr int kPlainRows = 8;
  const int64_t item = call.input(0).item_size();
  const int rows = stencil_rows(call, 24);
  JobList<StripJob> packed(call);
  JobList<StripJob> plain(call);
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    StripJob job(call.input(0, sample), call.output(0, sample));
    if (suits_stencil(job.x, item, 1)) {
      job.spread_rows(rows, 2);
      const int64_t warps = job.cut(job.x.row_elements(), kWarpBytes);
      packed.add(job, warps, job.is_aligned(), specialized(job.x.channels, gradient, border));
    } else {
      job.rows = kPlainRows;
      const int64_t warps = job.cut(job.x.row_elements(), kWarp);
      plain.add(job, warps, false, specialized(item, gradient));
    }
  }
  packed.dispatch(kSobelPacked);
  plain.dispatch(kSobelPlain, static_cast<uint32_t>(border));
}

}  // namespace od::image
