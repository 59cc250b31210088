#include "image/blur/kernels.hpp"
#include "image/strips_vulkan.hpp"
#include "shaders/blur_bytes.h"
#include "shaders/blur_tiles.h"

namespace od::image {

void blur_vulkan(Call call, State<Blur> blur) {
  using namespace od::vulkan;
  constexpr int kTileRows = 8;
  constexpr int kTileSums = 3 * kThreads;
  const int64_t item = call.input(0).item_size();
  const Taps& taps = blur->gaussian.of(item);
  const int rows = stencil_rows(call, 32) * kWarps;
  JobList<StripJob> bytes(call);
  JobList<StripJob> tiles(call);
  for (int64_t sample = 0; sample < call.batch_size(); ++sample) {
    StripJob job(call.input(0, sample), call.output(0, sample));
    const Images& x = job.x;
    const int reach = taps.radius * static_cast<int>(x.channels);
    if (taps.radius >= 1 && suits_stencil(x, item, taps.radius)) {
      job.spread_rows(rows, kWarps);
      const int64_t groups =
          job.cut(x.row_elements(), (4 * kThreads - 8 * ((reach + 3) / 4)) / 16 * 16);
      bytes.add(job, groups * kWarps, job.is_aligned(),
                specialized(x.channels, taps.radius, blur->border));
    } else {
      job.rows = kTileRows;
      const int64_t groups = job.cut(x.row_elements(), (kTileSums - 2 * reach) / 16 * 16);
      tiles.add(job, groups * kWarps, false, specialized(item, taps.radius));
    }
  }
  struct {
    std::array<float, kMostRadius + 1> half;
    uint32_t border;
  } constants{{}, static_cast<uint32_t>(blur->border)};
  std::copy_n(taps.weights.begin(), taps.radius + 1, constants.half.begin());
  bytes.dispatch(kBlurBytes, constants);
  tiles.dispatch(kBlurTiles, constants);
}

}  // namespace od::image
