// The samples of a batch in one allocation.
#pragma once

#include <span>
#include <vector>

#include "tensor/tensor.hpp"

namespace od::rt {

bool are_uniform(std::span<const Shape> shapes);
bool have_one_shape(std::span<const od_tensor* const> samples);
// Whether tensors of ours, of one shape, each start where the one before ends.
bool lie_back_to_back(std::span<const od_tensor* const> samples);

// Where each sample lies: back to back if they have one shape, and otherwise aligned.
class Packing {
 public:
  explicit Packing(std::span<const Shape> shapes);

  [[nodiscard]] int64_t bytes() const { return bytes_; }

  // Calls visit(sample, offset).
  template <class Visit>
  void each(const Visit& visit) const {
    int64_t offset = 0;
    for (int64_t sample = 0; sample < std::ssize(shapes_); ++sample) {
      visit(sample, offset);
      offset += room_for(shapes_[sample]);
    }
  }

 private:
  [[nodiscard]] int64_t room_for(const Shape& shape) const {
    return (bytes_of(shape) + step_ - 1) / step_ * step_;
  }

  std::span<const Shape> shapes_;
  int64_t step_;
  int64_t bytes_ = 0;
};

// Packed copies of one or more samples that lie on one device. Host memory has been read or written
// on return.
std::vector<TensorPtr> copy_batch(Queues& queues, Device& target,
                                  std::span<const od_tensor* const> samples);

}  // namespace od::rt
