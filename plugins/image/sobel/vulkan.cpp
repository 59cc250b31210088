#include "image/sobel/kernels.hpp"
#include "image/strips_vulkan.hpp"
#include "shaders/sobel_packed.h"
#include "shaders/sobel_plain.h"

namespace od::image {

// The plain shader makes what the packed one cannot, and mends the ends of that one's rows.
void sobel_vulkan(Call call, Gradient gradient, Border border) {
  constexpr int kPlainRows = 8;
  struct PlainJob : StripJob {
    int32_t only_edges;
  };
  const int64_t item = call.input(0).item_size();
  const int rows = stencil_rows(call, 24);
  vulkan::JobList<StripJob> packed(call);
  vulkan::JobList<PlainJob> plain(call);
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    StripJob job(call.input(0, sample), call.output(0, sample));
    const bool packs = suits_stencil(job.x, item);
    if (packs) {
      job.spread_rows(rows, 2);
      const int64_t warps = job.cut(job.x.row_elements(), vulkan::kWarpBytes);
      packed.add(job, warps, job.is_aligned(), vulkan::specialized(job.x.channels, gradient));
    }
    job.rows = kPlainRows;
    const int64_t warps = job.cut(packs ? 2 * job.x.channels : job.x.row_elements(), vulkan::kWarp);
    plain.add({job, packs ? 1 : 0}, warps, false, vulkan::specialized(item, gradient));
  }
  packed.dispatch(kSobelPacked, static_cast<uint32_t>(border));
  plain.dispatch(kSobelPlain, static_cast<uint32_t>(border));
}

}  // namespace od::image
