// A tensor in the middle of a block of known bytes, so that stray accesses show.
#pragma once

#include <memory>
#include <optional>

#include "cases/elements.hpp"

namespace od::cli {

struct Placement {
  static Placement compact(Dims shape, int64_t lead = 0);
  // With gaps, and axes in any order and direction.
  static Placement scattered(Dims shape, Random& random);

  std::vector<int64_t> strides;
  int64_t lead = 0;  // bytes from a multiple of 256 to its lowest address
};

// The block exists twice: on its device, and as the image on the host that was last sent there.
class Placed {
 public:
  // The whole image is `fill`.
  Placed(const Shape& shape, Placement placement, DLDevice device, uint8_t fill);
  Placed(const Placed&) = delete;
  Placed& operator=(const Placed&) = delete;

  // Lent, so that the runtime adds no ordering of its own.
  [[nodiscard]] od_tensor* get() { return &lent_; }
  // The same tensor with a deleter, which ends the block.
  [[nodiscard]] static od_tensor* hand_over(std::unique_ptr<Placed> placed);
  [[nodiscard]] const Tensor& block() const { return block_; }
  [[nodiscard]] const Tensor& image() const { return image_; }

  // Writes into the image. Along an axis without a stride, the first elements stand for all.
  void set(View elements);
  // From a host copy of the block.
  [[nodiscard]] Tensor elements_in(View copy) const;
  // Where such a copy first differs from the image, in words; with `but_elements`, outside those.
  [[nodiscard]] std::optional<std::string> change_in(View copy, bool but_elements) const;

 private:
  [[nodiscard]] od_tensor within(View block, const std::vector<int64_t>& dims) const;

  DLDataType dtype_;
  std::vector<int64_t> dims_, strides_;
  int64_t low_, first_, high_;  // in bytes from the block's start
  Tensor image_, block_;
  od_tensor lent_;
};

}  // namespace od::cli
