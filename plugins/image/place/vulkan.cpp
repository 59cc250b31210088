#include "image/place/kernels.hpp"
#include "image/strips_vulkan.hpp"
#include "shaders/place.h"

namespace od::image {

void place_vulkan(Call call, std::span<const Region> regions, uint32_t fill) {
  const int64_t item = call.input(0).item_size();
  vulkan::JobList<RoundsJob> jobs(call, std::ssize(regions));
  for (const auto& [x, y, mirrors] : regions) {
    RoundsJob job{{x, y}};
    const int64_t row_bytes = y.row_elements() * item;
    const int64_t warps =
        mirrors ? job.cut(row_bytes, static_cast<int>(x.channels) * vulkan::kWarpBytes)
                : job.cut_in_rounds(row_bytes);
    const bool is_aligned =
        job.is_aligned() && vulkan::are_aligned(margin(x.width, y.width) * y.pixel_step);
    jobs.add(job, warps, is_aligned, vulkan::specialized(item, mirrors ? x.channels : 0));
  }
  jobs.dispatch(kPlace, fill);
}

}  // namespace od::image
