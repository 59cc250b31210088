// Some samples of a batch on their way through a graph, with the values that they have so far.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "tensor/tensor.hpp"

namespace od::rt {

// One value's tensors.
struct Samples {
  Samples() = default;
  explicit Samples(std::vector<TensorPtr> tensors);

  const od_tensor* operator[](int64_t sample) const { return list[is_shared ? 0 : sample]; }
  // Moves the samples to those places among `count`, and leaves the others null.
  void spread(std::span<const int64_t> places, int64_t count);

  std::vector<const od_tensor*> list;
  std::vector<TensorPtr> owned;             // empty, or beside `list`: null for one that is lent
  std::vector<std::shared_ptr<void>> kept;  // what else `list` points into
  bool is_shared = false;                   // a constant or a per-batch value, with one tensor
};

struct Part {
  [[nodiscard]] int64_t size() const { return std::ssize(members); }

  // Those from `begin` to `end`, which borrow their values from this part.
  [[nodiscard]] Part subset(int64_t begin, int64_t end) const;
  // Takes over the values of some of its members, in place of those that it has for them.
  void adopt(Part other);
  void free(std::span<const int> ended);

  std::vector<int64_t> members;  // their places in the batch, rising
  std::vector<Samples> slots;    // as the schedule has them
};

// Where to cut a row of sizes into about equal runs of at most `limit`, or of one item. The last
// cut is the row's end.
std::vector<int64_t> even_cuts(std::span<const int64_t> sizes, int64_t limit);

}  // namespace od::rt
