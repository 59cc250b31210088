// One sample on its way from a source into a batch.
#pragma once

#include <optional>
#include <vector>

#include "support/failure.hpp"
#include "tensor/tensor.hpp"

namespace od::rt {

// Copies share the tensors.
struct Sample {
  int64_t index;          // in the source
  std::string path = {};  // empty unless it has a file
  std::optional<int64_t> label = {};
  std::vector<std::shared_ptr<const Tensor>> fields = {};
  std::optional<Cause> problem = {};

  // Puts the file before the fields and the label after them, or sets `problem`. A relative path
  // starts from `base`.
  void read(const std::string& base);

  // The cause, with the file or the index in its message.
  [[nodiscard]] Cause blame(Cause cause) const;
};

}  // namespace od::rt
