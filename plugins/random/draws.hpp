// Which random words each image gets. Saved pipelines depend on this: it never changes.
#pragma once

#include <opdock/philox.h>

#include <array>
#include <opdock/kit/detail/image_rank.hpp>
#include <opdock/plugin.hpp>

namespace od::random {

constexpr Arg kImageArg{.doc = "HW, HWC or NHWC, on any device. Only its shape is read.",
                        .flags = OD_ARG_SHAPE_ONLY};

// The operators take different blocks, so that their values are independent under one key too.
constexpr uint32_t kCropBlocks = 10;  // from 0
constexpr uint32_t kCoinBlock = kCropBlocks;
// Each of these has 2^24 blocks.
enum class Series : uint8_t {
  kUniform = 1,
  kNormal,
  kBeta,
  kChoice,
  kPermutation,
  kEraseBox,
  kIouCrop
};

// Four words for that image of a sample, which has several if it is NHWC.
inline std::array<uint32_t, 4> draw(const uint32_t* key, int64_t image, uint32_t block) {
  std::array<uint32_t, 4> words{};
  od_random_block(key, static_cast<uint64_t>(image) << 32 | block, words.data());
  return words;
}

// From 0 to just under 1.
constexpr double fraction(uint32_t word) { return word * 0x1p-32; }

// The words of one image, one after another.
class Words {
 public:
  Words(const uint32_t* key, int64_t image, Series series)
      : key_(key), image_(image), block_(static_cast<uint32_t>(series) << 24) {}

  uint32_t next() {
    if (used_ % 4 == 0) words_ = draw(key_, image_, block_++);
    return words_[used_++ % 4];
  }
  // Of 52 bits, and neither 0 nor 1.
  double fraction() {
    const uint64_t high = next();
    return (static_cast<double>(high << 20 | next() >> 12) + 0.5) * 0x1p-52;
  }

 private:
  const uint32_t* key_;
  int64_t image_;
  uint32_t block_, used_ = 0;
  std::array<uint32_t, 4> words_{};
};

// The shape of one value of that dtype for each image. Throws unless `image` has some pixels each.
inline Shape one_for_each(View image, DLDataType dtype) {
  check_image_rank(image, "image");
  const size_t batch_axes = image.rank() == 4 ? 1 : 0;
  if (std::ranges::count(image.shape().subspan(batch_axes), 0) != 0) {
    fail(OD_ERROR_VALUE, "input 'image' is empty (shape ", shape_text(image.shape()),
         "); expected at least one pixel");
  }
  if (batch_axes == 1 && image.shape(0) > UINT32_MAX) {
    fail(OD_ERROR_VALUE, "input 'image' holds ", image.shape(0), " images; expected at most ",
         UINT32_MAX);
  }
  return {dtype, image.shape().first(batch_axes)};
}

}  // namespace od::random
