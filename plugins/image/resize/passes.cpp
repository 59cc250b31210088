#include "image/resize/passes.hpp"

namespace od::image {
namespace {

// The sides of the image between two passes, which is smaller than the input. None for one pass.
struct Sides {
  int64_t height, width;
};

std::optional<Sides> first_pass(const Region& region, const Resizing& resizing,
                                FitsTiles* fits_tiles) {
  const auto& [x, y, flag] = region;
  if (y.width == x.width || y.height == x.height) return {};
  if (shrinks_down_first(x.height, x.width, y.height)) return Sides{y.height, x.width};
  if (y.width < x.width && !fits_tiles(region, resizing)) return Sides{x.height, y.width};
  return {};
}

}  // namespace

void resize_in_passes(Call call, std::span<Region> regions, const Resizing& resizing,
                      Resize* resize, FitsTiles* fits_tiles) {
  const Sampling sampling = resizing.sampling;
  if (!sampling.antialias || sampling.filter == Filter::kNearest) {
    return resize(call, regions, resizing);
  }

  struct Split {
    Region* region;
    Images between;
    int64_t offset;
  };
  Split* splits = nullptr;
  int64_t count = 0;
  int64_t bytes = 0;
  for (Region& region : regions) {
    const auto sides = first_pass(region, resizing, fits_tiles);
    if (!sides) continue;
    Images between = region.x;
    between.height = sides->height;
    between.width = sides->width;
    between.row_step = between.row_elements() * resizing.item();
    between.image_step = between.height * between.row_step;
    if (splits == nullptr) splits = call.scratch<Split>(std::ssize(regions));
    splits[count++] = {&region, between, bytes};
    bytes += between.count * between.image_step;
  }

  if (count > 0) {
    auto* const pixels = call.scratch<std::byte>(bytes, OD_SCRATCH_DEVICE);
    const std::span<Region> first_passes(call.scratch<Region>(count), count);
    for (int64_t at = 0; at < count; ++at) {
      auto [region, between, offset] = splits[at];
      between.data = pixels + offset;
      first_passes[at] = {std::exchange(region->x, between), Target(between, resizing.item()),
                          false};
    }
    resize(call, first_passes, {sampling, resizing.is_bytes});
  }
  resize(call, regions, resizing);
}

}  // namespace od::image
