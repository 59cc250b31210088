// A tile of the output at a time, across and then down.
#include <list>
#include <memory>
#include <mutex>

#include "common/copy/transpose.hpp"
#include "image/resize/cpu_dots.hpp"
#include "image/resize/cpu_pairs.hpp"
#include "image/resize/cpu_tiles.hpp"

namespace od::image {
namespace {

constexpr int kMostTaps = 8192;
constexpr int64_t kGroup = kLineStep;  // rows

constexpr int64_t padded(int64_t count) { return divide_up(count, kLineStep) * kLineStep; }

template <class T>
void transpose(T* to, int64_t to_pitch, const T* from, int64_t from_pitch, int64_t rows,
               int64_t columns) {
  constexpr int64_t kItem = sizeof(T);
  transpose_block(kItem, reinterpret_cast<std::byte*>(to), to_pitch * kItem,
                  reinterpret_cast<const std::byte*>(from), from_pitch * kItem, rows, columns);
}

// Transposes a tile's input rows in groups, so that the pass across mixes whole vectors, as the
// pass down does.
template <class T, class Math, class Weights = Recipe<typename Math::Weight>>
class TileMaker {
 public:
  static Tiles cut(const Axis& across, const Axis& down) {
    if (sizeof(Between) == 1) return {across, down, 8 * kGroup, 2048, 1 << 18, 1310};
    return {across, down, 4 * kGroup, 1024, 1 << 16, 320};
  }

  TileMaker(const Region& region, const Tiles& tiles, const Resizing& resizing)
      : tile_(region, tiles, resizing),
        channels_(region.x.channels),
        source_pitch_(padded(tiles.columns.inputs * channels_)),
        pitch_(padded(tiles.columns.outputs * channels_)),
        staged_(std::make_unique_for_overwrite<T[]>(kGroup * source_pitch_)),
        turned_(std::make_unique_for_overwrite<T[]>(source_pitch_ * kGroup)),
        mixed_(std::make_unique_for_overwrite<Between[]>(pitch_ * kGroup)),
        between_(std::make_unique_for_overwrite<Between[]>(padded(tiles.rows.inputs) * pitch_)),
        done_(std::make_unique_for_overwrite<T[]>(tiles.rows.outputs * pitch_)) {}

  void make(int64_t index) {
    tile_.move_to(index);
    for (int64_t line = 0; line < std::ssize(tile_.rows.sources); line += kGroup) {
      resize_across(line);
    }
    const Lines<const Between> between{between_.get(), pitch_};
    const int64_t elements = tile_.columns.count * channels_;
    if (tile_.normalize == nullptr && elements >= kLineStep) {
      const Lines<T> rows{reinterpret_cast<T*>(tile_.target(0)),
                          tile_.region.y.row_step / int64_t{sizeof(T)}};
      return mix(rows, between, elements, tile_.rows.recipe);
    }
    mix({done_.get(), pitch_}, between, padded(elements), tile_.rows.recipe);
    for (int64_t line = 0; line < tile_.rows.count; ++line)
      tile_.write(line, &done_[line * pitch_]);
  }

 private:
  using Between = typename Math::Between;

  template <class Element>
  using Array = std::unique_ptr<Element[]>;  // NOLINT(modernize-avoid-c-arrays): uninitialised

  // A group of the tile's input rows, from that one on. What pads the group is never written out.
  void resize_across(int64_t first) {
    turn(std::span(tile_.rows.sources).subspan(first));
    const int64_t pixel = channels_ * kGroup;
    Lines<Between> to{mixed_.get(), pixel};
    if (tile_.region.flag) to = {to.data + (tile_.columns.count - 1) * pixel, -pixel};
    mix(to, Lines<const T>{turned_.get(), pixel}, pixel, tile_.columns.recipe);
    transpose(&between_[first * pitch_], pitch_, mixed_.get(), kGroup,
              padded(tile_.columns.count * channels_), kGroup);
  }

  // Transposes the tile's part of a group of rows: where they lie, as far as they make a block.
  void turn(std::span<const int> rows) {
    const Images& x = tile_.region.x;
    const int64_t elements = std::ssize(tile_.columns.sources) * channels_;
    const int64_t count = std::min(kGroup, std::ssize(rows));
    const bool is_block = rows[count - 1] == rows[0] + count - 1 && rows[0] + kGroup <= x.height;
    const int64_t direct = is_block ? elements / kLineStep * kLineStep : 0;
    transpose(turned_.get(), kGroup, tile_.source(rows[0]), x.row_step / int64_t{sizeof(T)}, kGroup,
              direct);
    const int64_t pitch = padded(elements - direct);
    for (int64_t k = 0; k < count; ++k) {
      std::copy_n(tile_.source(rows[k]) + direct, elements - direct, staged_.get() + k * pitch);
    }
    transpose(turned_.get() + direct * kGroup, kGroup, staged_.get(), pitch, kGroup, pitch);
  }

  Tile<T, Math, Weights> tile_;
  int64_t channels_, source_pitch_, pitch_;
  Array<T> staged_, turned_;
  Array<Between> mixed_, between_;
  Array<T> done_;
};

// For bytes with Pillow's weights, in the loop of cpu_dots.hpp.
class DotTileMaker {
 public:
  static Tiles cut(const Axis& across, const Axis& down) {
    return {across, down, std::clamp(8 * down.most_taps(), 128, 1024), 2048, 1 << 18, 1310};
  }

  DotTileMaker(const Region& region, const Tiles& tiles, const Resizing& resizing)
      : tile_(region, tiles, resizing),
        passes_(region.x.channels, tiles.rows.inputs, tiles.columns.outputs),
        done_(resizing.normalizes ? tiles.columns.outputs * region.x.channels : 0) {}

  void make(int64_t index) {
    const int64_t left = tile_.columns.first;
    tile_.move_to(index);
    const auto& rows = tile_.rows;
    const auto& columns = tile_.columns;
    if (columns.first != left)
      passes_.set_columns(columns.recipe, std::ssize(columns.sources), tile_.region.flag);
    lines_.clear();
    for (const int row : rows.sources) lines_.push_back(tile_.source(row));
    passes_.across(lines_);
    for (int64_t line = 0; line < rows.count; ++line) {
      passes_.down(rows.recipe.taps_of(line),
                   done_.empty() ? reinterpret_cast<uint8_t*>(tile_.target(line)) : done_.data());
      if (!done_.empty()) tile_.write(line, done_.data());
    }
  }

 private:
  Tile<uint8_t, FixedPoint> tile_;
  DotPasses passes_;
  std::vector<const uint8_t*> lines_;
  std::vector<uint8_t> done_;  // a row on its way to being normalized
};

template <class Maker>
void make_tiles(Call call, const Region& region, const Resizing& resizing) {
  const Tiles tiles = Maker::cut(Axis(region.x.width, region.y.width, resizing.sampling),
                                 Axis(region.x.height, region.y.height, resizing.sampling));
  const auto& [rows, columns] = tiles;
  const int64_t work = (rows.inputs * columns.inputs + rows.outputs * columns.outputs) *
                       region.x.channels * resizing.item();
  // A range takes up an earlier one's maker, with its buffers and its columns' weights.
  std::list<Maker> idle;
  std::mutex mutex;
  call.parallel_for(region.x.count * rows.pieces * columns.pieces, grain_for(work),
                    [&](int64_t begin, int64_t end) {
                      std::list<Maker> own;
                      if (const std::scoped_lock lock(mutex); !idle.empty())
                        own.splice(own.end(), idle, idle.begin());
                      if (own.empty()) own.emplace_back(region, tiles, resizing);
                      for (; begin < end; ++begin) own.front().make(begin);
                      const std::scoped_lock lock(mutex);
                      idle.splice(idle.begin(), own);
                    });
}

}  // namespace

bool fits_cpu_tiles(const Region& region, const Resizing& resizing) {
  const auto& [x, y, flag] = region;
  return Axis(x.width, y.width, resizing.sampling).most_taps() <= kMostTaps &&
         Axis(x.height, y.height, resizing.sampling).most_taps() <= kMostTaps;
}

void resize_cpu(Call call, std::span<const Region> regions, const Resizing& resizing) {
  auto* make = make_tiles<TileMaker<float, FloatingPoint<>>>;
  if (resizing.is_bytes) make = make_tiles<TileMaker<uint8_t, FloatingPoint<>>>;
  if (resizing.is_bytes && resizing.sampling.antialias) {
    make = make_tiles<TileMaker<uint8_t, FixedPoint>>;
#ifdef __x86_64__
    const ByteLoop loop = best_byte_loop();
    if (loop == ByteLoop::kPairs) make = make_tiles<TileMaker<uint8_t, FixedPoint, PairedRecipe>>;
    if (loop == ByteLoop::kDots) make = make_tiles<DotTileMaker>;
#endif
  }
  each_region(call, regions, [&](const Region& region) {
    if (!fits_cpu_tiles(region, resizing)) return resize_wide_cpu(call, region, resizing);
    make(call, region, resizing);
  });
}

}  // namespace od::image
