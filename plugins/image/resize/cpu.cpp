// A tile of the output at a time. Its input rows are transposed in groups, so that the pass across
// mixes whole vectors, as the pass down does.
#include <cstring>
#include <memory>

#include "common/copy/transpose.hpp"
#include "image/normalize/kernels.hpp"
#include "image/resize/cpu_simd.hpp"
#include "image/resize/kernels.hpp"

namespace od::image {
namespace {

constexpr int kMostTaps = 8192;
constexpr int64_t kGroup = kLineStep;  // rows

constexpr int64_t padded(int64_t count) { return divide_up(count, kLineStep) * kLineStep; }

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
template <class Math>
struct Piece {
  void move_to(const TiledAxis& tiled, int64_t index) {
    if (first == index * tiled.outputs) return;
    first = index * tiled.outputs;
    count = std::min(tiled.outputs, tiled.axis.outputs() - first);
    sources.clear();
    recipe.taps.clear();
    recipe.ends.clear();
    for (int64_t output = first; output < first + count; ++output) {
      const Footprint taken = tiled.axis.footprint(static_cast<int>(output));
      int next = sources.empty() ? taken.first : sources.back() + 1;
      if (tiled.skips) next = std::max(next, taken.first);
      for (; next < taken.first + taken.count; ++next) sources.push_back(next);
      const int line = static_cast<int>(sources.size()) - taken.count;
      for (int tap = 0; tap < taken.count; ++tap) {
        const auto weight = Math::weight_of(tiled.axis.weight(taken, tap));
        if (weight != 0) recipe.taps.push_back({line + tap, weight});
      }
      recipe.ends.push_back(static_cast<int32_t>(recipe.taps.size()));
    }
  }

  int64_t first = -1, count = 0;  // of the outputs
  std::vector<int> sources;       // the input that each line of the recipe is
  Recipe<typename Math::Weight> recipe;
};

struct Tiles {
  Tiles(const Axis& across, const Axis& down)
      : rows(down, 4 * kGroup, 4 * kGroup, true),
        columns(across, 1024, std::clamp<int64_t>((1 << 16) / rows.inputs, 8, 320), false) {}

  TiledAxis rows, columns;
};

template <class T>
void transpose(T* to, int64_t to_pitch, const T* from, int64_t from_pitch, int64_t rows,
               int64_t columns) {
  constexpr int64_t kItem = sizeof(T);
  transpose_block(kItem, reinterpret_cast<std::byte*>(to), to_pitch * kItem,
                  reinterpret_cast<const std::byte*>(from), from_pitch * kItem, rows, columns);
}

// What one thread needs to make tiles.
template <class T, class Math>
class TileMaker {
 public:
  TileMaker(const Region& region, const Tiles& tiles, const Resizing& resizing)
      : region_(region),
        tiles_(tiles),
        resizing_(resizing),
        channels_(region.x.channels),
        source_pitch_(padded(tiles.columns.inputs * channels_)),
        pitch_(padded(tiles.columns.outputs * channels_)),
        staged_(std::make_unique_for_overwrite<T[]>(kGroup * source_pitch_)),
        turned_(std::make_unique_for_overwrite<T[]>(source_pitch_ * kGroup)),
        mixed_(std::make_unique_for_overwrite<Between[]>(pitch_ * kGroup)),
        between_(std::make_unique_for_overwrite<Between[]>(padded(tiles.rows.inputs) * pitch_)),
        done_(std::make_unique_for_overwrite<T[]>(tiles.rows.outputs * pitch_)) {}

  // Tiles are counted down each column of them, which keeps the columns' weights.
  void make(int64_t tile) {
    rows_.move_to(tiles_.rows, tile % tiles_.rows.pieces);
    tile /= tiles_.rows.pieces;
    columns_.move_to(tiles_.columns, tile % tiles_.columns.pieces);
    const int64_t image = tile / tiles_.columns.pieces;
    for (int64_t line = 0; line < std::ssize(rows_.sources); line += kGroup) {
      resize_across(image, line);
    }
    mix({done_.get(), pitch_}, Lines<const Between>{between_.get(), pitch_},
        padded(columns_.count * channels_), rows_.recipe);
    write(image);
  }

 private:
  using Between = typename Math::Between;

  template <class Element>
  using Array = std::unique_ptr<Element[]>;  // NOLINT(modernize-avoid-c-arrays): uninitialised

  // A group of the tile's input rows, from that one on. What pads the group is never written out.
  void resize_across(int64_t image, int64_t first) {
    turn(image, std::span(rows_.sources).subspan(first));
    const int64_t pixel = channels_ * kGroup;
    Lines<Between> to{mixed_.get(), pixel};
    if (region_.flag) to = {to.data + (columns_.count - 1) * pixel, -pixel};
    mix(to, Lines<const T>{turned_.get(), pixel}, pixel, columns_.recipe);
    transpose(&between_[first * pitch_], pitch_, mixed_.get(), kGroup,
              padded(columns_.count * channels_), kGroup);
  }

  // Transposes the tile's part of a group of rows: where they lie, as far as they make a block.
  void turn(int64_t image, std::span<const int> rows) {
    const Images& x = region_.x;
    const int64_t elements = std::ssize(columns_.sources) * channels_;
    const int64_t left = columns_.sources.front() * channels_;
    const int64_t count = std::min(kGroup, std::ssize(rows));
    const bool is_block = rows[count - 1] == rows[0] + count - 1 && rows[0] + kGroup <= x.height;
    const int64_t direct = is_block ? elements / kLineStep * kLineStep : 0;
    transpose(turned_.get(), kGroup, x.row<const T>(image, rows[0]) + left,
              x.row_step / int64_t{sizeof(T)}, kGroup, direct);
    const int64_t pitch = padded(elements - direct);
    for (int64_t k = 0; k < count; ++k) {
      std::copy_n(x.row<const T>(image, rows[k]) + left + direct, elements - direct,
                  staged_.get() + k * pitch);
    }
    transpose(turned_.get() + direct * kGroup, kGroup, staged_.get(), pitch, kGroup, pitch);
  }

  void write(int64_t image) {
    const Target& y = region_.y;
    const int64_t left = region_.flag ? y.width - columns_.first - columns_.count : columns_.first;
    const NormalizeRun normalize =
        resizing_.normalizes ? find_normalize_run(sizeof(T), channels_) : nullptr;
    for (int64_t line = 0; line < rows_.count; ++line) {
      std::byte* const to = y.pixel(image, rows_.first + line, left);
      const auto* const from = reinterpret_cast<const std::byte*>(&done_[line * pitch_]);
      if (normalize != nullptr) {
        normalize(resizing_.scaling, to, y.channel_step, from, columns_.count);
      } else {
        std::memcpy(to, from, columns_.count * y.pixel_step);
      }
    }
  }

  const Region& region_;
  const Tiles& tiles_;
  const Resizing& resizing_;
  int64_t channels_, source_pitch_, pitch_;
  Piece<Math> rows_, columns_;
  Array<T> staged_, turned_;
  Array<Between> mixed_, between_;
  Array<T> done_;
};

template <class T, class Math>
void make_tiles(Call call, const Region& region, const Tiles& tiles, const Resizing& resizing) {
  const auto& [rows, columns] = tiles;
  const int64_t work = (rows.inputs * columns.inputs + rows.outputs * columns.outputs) *
                       region.x.channels * int64_t{sizeof(T)};
  call.parallel_for(region.x.count * rows.pieces * columns.pieces, grain_for(work),
                    [&](int64_t begin, int64_t end) {
                      TileMaker<T, Math> maker(region, tiles, resizing);
                      for (; begin < end; ++begin) maker.make(begin);
                    });
}

}  // namespace

bool fits_cpu_tiles(const Region& region, const Resizing& resizing) {
  const auto& [x, y, flag] = region;
  return Axis(x.width, y.width, resizing.sampling).most_taps() <= kMostTaps &&
         Axis(x.height, y.height, resizing.sampling).most_taps() <= kMostTaps;
}

void resize_cpu(Call call, std::span<const Region> regions, const Resizing& resizing) {
  const Sampling sampling = resizing.sampling;
  auto* make = make_tiles<float, FloatingPoint<>>;
  if (resizing.is_bytes) {
    make =
        sampling.antialias ? make_tiles<uint8_t, FixedPoint> : make_tiles<uint8_t, FloatingPoint<>>;
  }
  each_region(call, regions, [&](const Region& region) {
    if (!fits_cpu_tiles(region, resizing)) return resize_wide_cpu(call, region, resizing);
    const Axis across(region.x.width, region.y.width, sampling);
    const Axis down(region.x.height, region.y.height, sampling);
    make(call, region, Tiles(across, down), resizing);
  });
}

}  // namespace od::image
