// A tensor that is part of a graph.
#pragma once

#include <span>
#include <vector>

#include "tensor/numbers.hpp"
#include "tensor/tensor.hpp"

namespace od::rt {

class Constant {
 public:
  // Throws unless the dtype holds the numbers; floats are rounded.
  Constant(const Shape& shape, std::span<const Number> numbers, bool adapts);
  Constant(const od_tensor* tensor, bool adapts);

  // Compact, read-only and on the host.
  [[nodiscard]] View view() const { return tensor_->get(); }
  [[nodiscard]] bool adapts() const { return adapts_; }
  [[nodiscard]] std::vector<Number> numbers() const;

  // In the first of the dtypes that holds it. Null where it should stay as it is.
  [[nodiscard]] TensorPtr adapted_to(od_dtypes dtypes) const;

 private:
  TensorPtr tensor_;
  bool adapts_;
};

}  // namespace od::rt
