// How the CPU's resize cuts its output into tiles, and their weights.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "image/normalize/kernels.hpp"
#include "image/resize/cpu_simd.hpp"
#include "image/resize/kernels.hpp"

namespace od::image {

// An axis, cut into pieces that each read about `room` inputs.
struct TiledAxis {
  // With `skips`, inputs between the footprints take no room.
  TiledAxis(const Axis& axis, int64_t room, int64_t most_outputs, bool skips)
      : axis(axis), skips(skips) {
    const int64_t taps = axis.most_taps();
    const double advance = skips ? std::fmin(axis.scale(), taps) : axis.scale();
    const auto spare =
        static_cast<double>(std::max(room - taps - 2, std::min<int64_t>(taps, 2048)));
    const auto fit = static_cast<int64_t>(std::fmin(spare / advance + 1, most_outputs));
    pieces = divide_up(axis.outputs(), fit);
    outputs = divide_up(axis.outputs(), pieces);
    const auto reach = static_cast<int64_t>(static_cast<double>(outputs - 1) * advance);
    inputs = std::min<int64_t>(axis.inputs(), reach + taps + 2);
  }

  Axis axis;
  bool skips;
  int64_t pieces;
  int64_t outputs, inputs;  // the most that a piece has
};

// The weights of one piece of an axis.
template <class Math, class Weights>
struct Piece {
  void move_to(const TiledAxis& tiled, int64_t index) {
    if (first == index * tiled.outputs) return;
    first = index * tiled.outputs;
    count = std::min(tiled.outputs, tiled.axis.outputs() - first);
    sources.clear();
    recipe.clear();
    for (int64_t output = first; output < first + count; ++output) {
      const Footprint taken = tiled.axis.footprint(static_cast<int>(output));
      int next = sources.empty() ? taken.first : sources.back() + 1;
      if (tiled.skips) next = std::max(next, taken.first);
      for (; next < taken.first + taken.count; ++next) sources.push_back(next);
      const int line = static_cast<int>(sources.size()) - taken.count;
      taps.clear();
      for (int tap = 0; tap < taken.count; ++tap) {
        const auto weight = Math::weight_of(tiled.axis.weight(taken, tap));
        if (weight != 0) taps.push_back({line + tap, weight});
      }
      recipe.add_output(taps);
    }
  }

  int64_t first = -1, count = 0;  // of the outputs
  std::vector<int> sources;       // the input that each line of the recipe is
  Weights recipe;
  std::vector<typename Weights::Tap> taps;  // of one output
};

struct Tiles {
  // A tile reads about that many rows and columns, holds at most `between` pixels between the
  // passes, and makes at most `widest` columns.
  Tiles(const Axis& across, const Axis& down, int64_t height, int64_t width, int64_t between,
        int64_t widest)
      : rows(down, height, height, true),
        columns(across, width, std::clamp<int64_t>(between / rows.inputs, 8, widest), false) {}

  TiledAxis rows, columns;
};

// Where a thread is among the tiles of a region.
template <class T, class Math, class Weights = Recipe<typename Math::Weight>>
struct Tile {
  Tile(const Region& region, const Tiles& tiles, const Resizing& resizing)
      : region(region),
        tiles(tiles),
        resizing(resizing),
        normalize(resizing.normalizes ? find_normalize_run(sizeof(T), region.x.channels)
                                      : nullptr) {}

  // Tiles are counted down each column of them, which keeps the columns' weights.
  void move_to(int64_t index) {
    rows.move_to(tiles.rows, index % tiles.rows.pieces);
    index /= tiles.rows.pieces;
    columns.move_to(tiles.columns, index % tiles.columns.pieces);
    image = index / tiles.columns.pieces;
  }

  // The tile's part of an input row, and of one of its own rows.
  [[nodiscard]] const T* source(int row) const {
    return region.x.row<const T>(image, row) + columns.sources.front() * region.x.channels;
  }
  [[nodiscard]] std::byte* target(int64_t line) const {
    const Target& y = region.y;
    return y.pixel(image, rows.first + line,
                   region.flag ? y.width - columns.first - columns.count : columns.first);
  }

  void write(int64_t line, const T* resized) const {
    const auto* const from = reinterpret_cast<const std::byte*>(resized);
    if (normalize != nullptr) {
      normalize(resizing.scaling, target(line), region.y.channel_step, from, columns.count);
    } else {
      std::memcpy(target(line), from, columns.count * region.y.pixel_step);
    }
  }

  const Region& region;
  const Tiles& tiles;
  const Resizing& resizing;
  NormalizeRun normalize;
  Piece<Math, Weights> rows, columns;
  int64_t image = 0;
};

}  // namespace od::image
