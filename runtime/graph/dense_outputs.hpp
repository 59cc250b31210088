// Keeps the samples of a graph's output back to back, where parts of the batch make them.
#pragma once

#include <map>

#include "graph/part.hpp"
#include "graph/run_state.hpp"

namespace od::rt {

class DenseOutputs {
 public:
  explicit DenseOutputs(const GraphRun& run) : run_(run) {}

  // Tensors for a part's results, in their places in the whole batch. None unless the slot is an
  // output whose samples are likely to have one shape.
  std::vector<TensorPtr> provide(int slot, Device& device, std::span<const int64_t> members,
                                 std::span<const Shape> shapes);

  // Once all parts have run: checks that their results go together, and moves those of one shape
  // to their places.
  void finish(Part& batch);

 private:
  struct Buffer {
    Shape shape;
    int64_t samples = 0;  // that have had the shape
    bool is_ragged = false;
    Ref<Storage> storage;
  };

  void gather(int slot, Samples& samples);

  const GraphRun& run_;
  std::map<int, Buffer> buffers_;  // by slot
};

}  // namespace od::rt
