#include "image/resize/any.hpp"

#include "image/general.hpp"
#include "image/resize/passes.hpp"

namespace od::image {
namespace {

void resize_usual(Call call, std::span<Region> regions, const Resizing& resizing) {
#if OPDOCK_CUDA
  if (call.device().device_type == kDLCUDA)
    return resize_in_passes(call, regions, resizing, resize_cuda, fits_cuda_tiles);
#endif
#if OPDOCK_VULKAN
  if (call.device().device_type == kDLVulkan)
    return resize_in_passes(call, regions, resizing, resize_vulkan, fits_vulkan_tiles);
#endif
  resize_in_passes(call, regions, resizing, resize_cpu, fits_cpu_tiles);
}

void take_nearest(Call call, std::span<const Region> regions, Sampling sampling) {
  using namespace kit::move_unit;
  const auto source = [sampling](int64_t inputs, int64_t outputs, int64_t step, bool mirrors) {
    return [=, axis = Axis(inputs, outputs, sampling)](int64_t at) {
      return axis.footprint(static_cast<int>(mirrors ? outputs - 1 - at : at)).first * step;
    };
  };
  const int64_t item = call.input(0).item_size();
  std::vector<Move> moves;
  for (const auto& [x, y, flag] : regions)
    moves.push_back({x, y, item, source(x.height, y.height, x.row_step, false),
                     source(x.width, y.width, x.channels * item, flag)});
  move_pixels(call, moves);
}

}  // namespace

void resize_any(Call call, std::span<Region> regions, Resizing resizing) {
  resizing.is_bytes = call.input(0).item_size() == 1;
  if (needs_usual(call) == nullptr) return resize_usual(call, regions, resizing);
  if (!resizing.normalizes) {
    if (resizing.sampling.filter == Filter::kNearest)
      return take_nearest(call, regions, resizing.sampling);
    return kit::deep_unit::resize_deep(call, regions, resizing.sampling, false);
  }
  std::vector<Region> to_floats(regions.begin(), regions.end());
  for (size_t at = 0; at < regions.size(); ++at) {
    auto& [x, y, flag] = regions[at];
    x = in_scratch(call, x, y.height, y.width, sizeof(float));
    to_floats[at].y = {x, sizeof(float)};
    flag = false;
  }
  kit::deep_unit::resize_deep(call, to_floats, resizing.sampling, true);
  resize_usual(call, regions, resizing);
}

// As in Pillow, an image whose size stays is only copied.
void resize_premultiplied(Call call, std::span<Region> regions, const Resizing& resizing) {
  const int64_t item = resizing.item();
  std::vector<Region> before, after;
  for (auto& [x, y, flag] : regions) {
    if (x.channels % 2 != 0 || (x.height == y.height && x.width == y.width)) continue;
    const Target weighed(in_scratch(call, x, x.height, x.width, item), item);
    const Target resized(in_scratch(call, x, y.height, y.width, item), item);
    before.push_back({std::exchange(x, weighed), weighed, false});
    after.push_back({resized, std::exchange(y, resized), false});
  }
  kit::alpha_unit::weigh_by_alpha(call, before, item, false);
  resize_usual(call, regions, resizing);
  kit::alpha_unit::weigh_by_alpha(call, after, item, true);
}

}  // namespace od::image
