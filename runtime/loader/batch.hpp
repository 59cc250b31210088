// What a pass hands out.
#pragma once

#include <opdock/loader.h>

#include <deque>

#include "loader/sample.hpp"

namespace od::rt {

class Batch : public od_batch {
 public:
  explicit Batch(uint32_t of_epoch);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() = default;

  void set_indices(std::vector<uint64_t> of_samples);
  void add_skip(const Sample& sample, const Cause& cause);
  // Samples of one shape become one tensor, by a copy unless they lie back to back.
  void add_field(Queues& queues, std::vector<TensorPtr> samples, bool is_per_batch);
  // For a field that is not an array in every sample.
  void add_as_given(std::span<const Sample> samples, size_t index);

 private:
  struct Column : od_field {
    std::vector<std::shared_ptr<const Tensor>> tensors;
    std::vector<const od_tensor*> list;
    std::vector<int32_t> own_kinds;
  };
  struct Skip : od_skip {
    std::string own_path, own_message;
  };

  Column& add_column();

  std::vector<uint64_t> indices_;
  std::deque<Column> fields_;
  std::deque<Skip> skips_;
  std::vector<const od_field*> field_list_{nullptr};
  std::vector<const od_skip*> skip_list_{nullptr};
};

}  // namespace od::rt
