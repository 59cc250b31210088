// The CPU's engine that gathers. A row of a tile goes through a few loops in turn, of which those
// with the arithmetic are vectorised.
#pragma once

#include "opdock/kit/detail/samples.hpp"
#include "opdock/kit/detail/vectors.hpp"

namespace od::kit {

constexpr int kStretch = 256;

// Up to kStretch pixels of an output row. For a nearest pixel, only its anchor is set.
struct Stretch {
  static constexpr int kOutside = INT32_MIN;

  int count;
  // The bounds check of a std::array would keep their loops from being vectorised.
  alignas(64) int x[kStretch], y[kStretch];  // the anchors; `x` may be kOutside
  alignas(64) float across[kStretch], down[kStretch];
  alignas(64) double u[kStretch], v[kStretch];
};

void fill_stretch(std::byte* to, const Stretch& stretch, const Source& source, int filter,
                  const uint* fill);

template <class Math>
void locate(Stretch& stretch, int left, int y, const Source& given,
            const typename Math::Params& shared, Address tables) {
  vectorised([&] {
    const auto params = shared;
    const Source source = given;
    const int count = stretch.count, first = left, row = y;
    const auto note = [&](const auto& pixel_of) {
      for (int at = 0; at < count; ++at) {
        const Pixel pixel = pixel_of(first + at);
        stretch.x[at] = is_inside(source, pixel) ? pixel.x : Stretch::kOutside;
        stretch.y[at] = pixel.y;
      }
    };
    if (params.kind == kNearest) {
      if (Math::has_quick_way(params))
        return note([&](int x) { return Math::quick_pixel(x, row, params); });
      return note([&](int x) { return Math::nearest_pixel(x, row, params, tables); });
    }
    for (int at = 0; at < count; ++at) {
      const Position position = Math::position_of(first + at, row, params);
      stretch.u[at] = position.u;
      stretch.v[at] = position.v;
    }
  });
}

// Finds the anchors of a stretch from its positions.
void anchor(Stretch& stretch, const Source& source);

template <class Math>
void gather_on_cpu(Call call, const Recipe& recipe) {
  // A turned row crosses many of the source's, which its neighbours then find in the cache.
  constexpr int kBand = 32;
  Table table(call);
  each_sample(call, recipe, table, [&](const Sample& sample) {
    each_image(call, sample, [&](const Sample& image) {
      const auto params = image.params_in<typename Math::Params>(table);
      const Images &x = image.x, &y = image.y;
      const Source source{reinterpret_cast<Address>(x.data), x.row_step,
                          static_cast<int>(x.width),         static_cast<int>(x.height),
                          static_cast<int>(x.channels),      static_cast<int>(image.item)};
      call.parallel_for(divide_up(y.height, kBand), grain_for(4 * kBand * y.row_elements()),
                        [&](int64_t band, int64_t end) {
                          Stretch stretch;
                          for (; band < end; ++band) {
                            for (int left = 0; left < y.width; left += kStretch) {
                              stretch.count =
                                  static_cast<int>(std::min<int64_t>(y.width - left, kStretch));
                              for (auto row = static_cast<int>(band * kBand);
                                   row < std::min((band + 1) * kBand, y.height); ++row) {
                                locate<Math>(stretch, left, row, source, params,
                                             reinterpret_cast<Address>(table.at(0)));
                                if (params.kind != kNearest) anchor(stretch, source);
                                fill_stretch(y.row(0, row) + left * y.channels * image.item,
                                             stretch, source, params.kind, params.fill);
                              }
                            }
                          }
                        });
    });
  });
}

}  // namespace od::kit
