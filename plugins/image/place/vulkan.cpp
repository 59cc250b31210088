#include "image/place/kernels.hpp"
#include "image/strips_vulkan.hpp"
#include "shaders/place.h"

namespace od::image {
namespace {

struct Job : RoundsJob {
  int64_t top, left;
};

}  // namespace

void place_vulkan(Call call, std::span<const Placement> placements, int64_t item, uint32_t fill) {
  vulkan::JobList<Job> jobs(call, std::ssize(placements));
  for (const auto& [x, y, mirrors, top, left] : placements) {
    Job job{{{x, y}}, top, left};
    const int64_t row_bytes = y.row_elements() * item;
    const int64_t warps =
        mirrors ? job.cut(row_bytes, static_cast<int>(x.channels) * vulkan::kWarpBytes)
                : job.cut_in_rounds(row_bytes);
    const bool is_aligned = job.is_aligned() && vulkan::are_aligned(left * y.pixel_step);
    jobs.add(job, warps, is_aligned, vulkan::specialized(item, mirrors ? x.channels : 0));
  }
  jobs.dispatch(kPlace, fill);
}

}  // namespace od::image
