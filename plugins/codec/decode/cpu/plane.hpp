// A component while it is decoded: the blocks that wait for their transform, and its last samples.
#pragma once

#include <memory>

#include "codec/decode/jpeg_sampling.hpp"

namespace od::codec::cpu {

// Blocks are transformed side by side, each in a lane of the vectors.
struct Blocks {
  static constexpr int kLanes = 16;

  // In zigzag order, with a place for values that belong nowhere. Those not given are 0.
  alignas(64) std::array<std::array<int16_t, kLanes>, 65> coefficients{};
  std::array<int32_t, 64> quantiser{};
  std::array<uint8_t*, kLanes> targets{};
  int count = 0;
};

class Plane {
 public:
  // A whole vector may be read from any sample.
  static constexpr int64_t kSlack = 64;

  Plane(const SequentialJpeg& file, int component, const Box& part)
      : sampling(file, component),
        columns(sampling.across.blocks_for(part.left, part.width)),
        rows(sampling.down.blocks_for(part.top, part.height)),
        pitch(8 * columns.count()),
        row_mask_(16 * file.components[component].tall - 1),
        samples_(std::make_unique<uint8_t[]>((row_mask_ + 1) * pitch + kSlack)) {
    for (int place = 0; place < 64; ++place)
      waiting.quantiser[place] = file.components[component].step_at(place);
  }

  // It holds two rows of MCUs, since a pixel may need a sample of the row before.
  [[nodiscard]] uint8_t* at(int64_t x, int64_t y) const {
    return &samples_[(y & row_mask_) * pitch + x - 8 * columns.first];
  }

  const Sampling sampling;
  const BlockRange columns, rows;  // that the part needs
  const int64_t pitch;
  Blocks waiting;

 private:
  int64_t row_mask_;
  std::unique_ptr<uint8_t[]> samples_;
};

}  // namespace od::codec::cpu
